#pragma once
#include <cstdio>
#include <cstdlib>
#include <string>
inline double knob(const char* name, double value) { const char* s = std::getenv((std::string("K_") + name).c_str()); return s ? atof(s) : value; }
