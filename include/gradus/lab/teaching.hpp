#pragma once

// The tools that show what an optimizer does.
#include "gradus/lab/explanation.hpp"
