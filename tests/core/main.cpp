// The core's unit tests, as one program. tools/test.R builds and runs it.
#define CATCH_CONFIG_MAIN
#include <testthat/vendor/catch.h>

// One translation unit instantiates Eigen once.
#include "test_data.h"
#include "test_draws.h"
#include "test_inference.h"
#include "test_layers.h"
#include "test_newton.h"
#include "test_solvers.h"
#include "test_support.h"
