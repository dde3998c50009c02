// The generated RcppExports.cpp includes this first. See core/eigen.h for why it is a system
// header.
#ifndef RBMNET_TYPES_H
#define RBMNET_TYPES_H

#pragma GCC system_header

#include <RcppEigen.h>

#endif
