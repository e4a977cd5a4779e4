#!/usr/bin/env bash
# usage: sc_rules.sh [--small] [--dry-run] EXPERIMENT DATA [OPTION...]
#
# The experiments of Mukkamala and Hein, "Variants of RMSProp and Adagrad with Logarithmic Regret
# Bounds" (ICML 2017). They ran the ResNet on CIFAR-10, and their figures have the softmax
# regression and the CNN on MNIST, CIFAR-10 and CIFAR-100.
#
#   online   the regret of softmax regression, a sample at a time, as in their Figure 2
#   batches  its regret over 200 epochs in batches. Their Figure 1 has such a run, but plots the
#            relative suboptimality, (loss - least loss) / least loss, which this does not measure.
#   cnn4     their network of two convolutions and two dense layers, for 200 epochs
#   resnet   their pre-activation ResNet-18, for 400 epochs; with --small, resnet20 and one seed
#   mlp      our multi-layer perceptron, for 200 epochs. Theirs is in the paper's supplement.
#
# The five rates are the paper's. The seeds, the batches of 128, the L2 weight and the ResNet's
# normalised pixels are ours. The networks also meet the two l_p rules, and validation rows choose
# their rates, where the paper goes by the test rows or the training loss.
#
# --small takes minutes, and not hours or days. --dry-run only prints the command.

# shellcheck source=examples/papers/common.sh
source "$(dirname "$0")/common.sh"

rates=(--lr-grid "1,0.1,0.01,0.001,0.0001")

case $experiment in
  online)
    gradus regret "${rates[@]}" --epochs 1 --seeds "$(scale 10 3)"
    ;;
  batches)
    gradus regret "${rates[@]}" --batch-size 128 --epochs "$(scale 200 3)" --seeds 3
    ;;
  mlp)
    gradus compare --model mlp "${rates[@]}" --epochs "$(scale 200 5)" --seeds 3
    ;;
  cnn4)
    gradus compare --model cnn4 "${rates[@]}" --epochs "$(scale 200 2)" --seeds 3
    ;;
  resnet)
    gradus compare --model "$(scale preact-resnet18 resnet20)" "${rates[@]}" --normalize \
      --epochs "$(scale 400 1)" --seeds "$(scale 3 1)"
    ;;
  *) usage ;;
esac
