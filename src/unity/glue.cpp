// One translation unit for the glue.
#include "glue/cardinality.cpp"
#include "glue/convert.cpp"
#include "glue/fit.cpp"
#include "glue/model.cpp"
#include "glue/network.cpp"
#include "glue/path.cpp"
#include "glue/shorten.cpp"
#include "glue/summary.cpp"
