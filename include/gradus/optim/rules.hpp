#pragma once

// Every built-in element-wise rule.
#include "gradus/optim/rules/adadelta.hpp"
#include "gradus/optim/rules/adagrad.hpp"
#include "gradus/optim/rules/adam.hpp"
#include "gradus/optim/rules/adamax.hpp"
#include "gradus/optim/rules/adamw.hpp"
#include "gradus/optim/rules/lion.hpp"
#include "gradus/optim/rules/lpsgd.hpp"
#include "gradus/optim/rules/lpsgdm.hpp"
#include "gradus/optim/rules/nadam.hpp"
#include "gradus/optim/rules/radam.hpp"
#include "gradus/optim/rules/rmsprop.hpp"
#include "gradus/optim/rules/rmsprop_variant.hpp"
#include "gradus/optim/rules/sc_adagrad.hpp"
#include "gradus/optim/rules/sc_rmsprop.hpp"
#include "gradus/optim/rules/sgd.hpp"
#include "gradus/optim/rules/signsgd.hpp"
