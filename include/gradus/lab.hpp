#pragma once

// The core, and on top of it the readers of data files and the studies behind the commands.
#include "gradus/formats/idx.hpp"
#include "gradus/formats/task.hpp"
#include "gradus/gradus.hpp"
#include "gradus/lab/comparison.hpp"
#include "gradus/lab/program.hpp"
#include "gradus/lab/teaching.hpp"
#include "gradus/lab/training_run.hpp"
