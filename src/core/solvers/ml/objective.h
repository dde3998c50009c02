// The objective has moved.
#include "core/objective/objective.h"
