#pragma once

// The tools that show what an optimizer does.
#include "gradus/lab/explanation.hpp"
#include "gradus/lab/race.hpp"
#include "gradus/lab/rule_check.hpp"
