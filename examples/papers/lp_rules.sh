#!/usr/bin/env bash
# usage: lp_rules.sh [--small] [--dry-run] EXPERIMENT DATA [OPTION...]
#
# The experiments of Xu and Yang (2026, arXiv 2606.02078): 200 epochs in batches of 128, with a
# warm-up and then a cosine. The rules' settings are from its Tables A.4 and A.5. The warm-up's
# length, the augmentation and the seeds are ours. DATA is CIFAR-10, except for cifar100.
#
#   vgg11, resnet18, resnet50  LPSGDM against SGDM, AdamW and Lion; with --small, its first steps
#   cifar100                   the same with ResNet-18, at the settings for CIFAR-100
#   p-max                      p_max from 2 to 100, as in its Figure 4
#   curvature                  the Hessian's spectrum during training, as in its Figure 1
#
# These are ours, and not in the paper:
#
#   resnet20                   resnet18's settings on a far smaller model, but with the beta2 of
#                              0.99 that the paper's text gives Lion; with --small, 22 epochs
#   annealing                  p falling from 6 to 2, against p held at 6, and at 2
#   no-cosine                  p falling from 6 to 2, at a rate that is held after the warm-up
#
# p-max, annealing and no-cosine first search for each rule's best rate and weight decay on
# validation rows, and then run the winners with five new seeds. They and curvature use ResNet-18,
# or with --small, lenet. --dry-run only prints the commands.

# shellcheck source=examples/papers/common.sh
source "$(dirname "$0")/common.sh"

images=(--crop 4 --flip --normalize)
schedule=cosine:warmup=$(scale 5 1)

# VGG-11 has the same settings as ResNet-18. Lion's beta2 is 0.999 in both tables, though the
# paper's text says 0.99.
resnet18_rules=("lpsgdm:lr=0.001,p_max=6,weight_decay=0.01"
  "sgd:lr=0.1,momentum=0.9,weight_decay=0.001" "adamw:lr=0.001,weight_decay=0.1"
  "lion:lr=0.0001,beta2=0.999,weight_decay=0.001")
resnet50_rules=("lpsgdm:lr=0.002,p_max=6,weight_decay=0.0001"
  "sgd:lr=0.05,momentum=0.9,weight_decay=0.0005" "adamw:lr=0.001,weight_decay=0.0001"
  "lion:lr=0.0001,beta2=0.999,weight_decay=0.0005")
cifar100_rules=("lpsgdm:lr=0.01,p_max=6,weight_decay=0.1"
  "sgd:lr=0.1,momentum=0.9,weight_decay=0.01" "adamw:lr=0.01,weight_decay=0.1"
  "lion:lr=0.001,beta2=0.999,weight_decay=0.1")

# The model, the epochs and the rules. Nothing is tuned, so no rows are held out.
against_baselines() {
  gradus compare --model "$1" --epochs "$2" --schedule "$schedule" "${images[@]}" --validation 0 \
    --optimizers "${@:3}"
}

# The model and the rules, of which LPSGDM is the first.
large_model() {
  if $small; then
    gradus train --model "$1" --epochs 200 --max-steps 60 "${images[@]}" --optimizer "$2"
  else
    against_baselines "$1" 200 "${@:2}"
  fi
}

# A comparison in the folder $1, with the options that follow.
sweep() {
  out=$out/$1 gradus compare --model "$(scale resnet18 lenet)" --epochs "$(scale 200 6)" \
    --schedule "$schedule" "${images[@]}" "${@:2}"
}

# Adds the rule $1 to `winners`, with its best rate and weight decay. At full scale the grids are
# the paper's. With --small the rates lie around $2, since the best one moves far with p. A step
# shrinks the weights by rate x decay, so the decays give every rule the same set of products.
winners=()
tune() {
  local rates=0.1,0.05,0.01,0.002,0.001,0.0005 decays=0,0.1,0.01,0.005,0.001,0.0005,0.0001,0.00001
  if $small; then
    rates=$(LC_ALL=C awk -v OFS=, -v r="$2" 'BEGIN { print r / 4, r / 2, r, 2 * r, 4 * r }')
    decays=$(LC_ALL=C awk -v OFS=, -v r="$2" 'BEGIN { d = 0.000128/r; print 0, d, 4 * d, 16 * d }')
  fi
  local summary best=lr=BEST,weight_decay=BEST
  summary=$(sweep "search-${1#*:}" --optimizers "$1" --lr-grid "$rates" \
    --grid "weight_decay=$decays")
  echo "$summary"
  # The summary has a line with every option of the rule, at the values that won.
  $dry_run || best=$(sed -En 's/^lpsgdm:(lr=[^,]*),.*(,weight_decay=[^,]*),.*/\1\2/p' <<<"$summary")
  winners+=("$1,$best")
}

# The search had seed 0, which flatters whatever won it.
compare_winners() {
  sweep winners --seed 1 --seeds 5 --optimizers "${winners[@]}"
}

case $experiment in
  vgg11 | resnet18) large_model "$experiment" "${resnet18_rules[@]}" ;;
  resnet50) large_model resnet50 "${resnet50_rules[@]}" ;;
  cifar100) large_model resnet18 "${cifar100_rules[@]}" ;;
  resnet20)
    against_baselines resnet20 "$(scale 200 22)" "${resnet18_rules[@]:0:3}" \
      lion:lr=0.0001,weight_decay=0.001
    ;;
  p-max)
    tune lpsgdm:p_max=2 0.512
    tune lpsgdm:p_max=4 0.016
    tune lpsgdm:p_max=6 0.008
    tune lpsgdm:p_max=8 0.004
    tune lpsgdm:p_max=10 0.004
    tune lpsgdm:p_max=100 0.001
    compare_winners
    ;;
  annealing)
    tune lpsgdm:p_max=6 0.008
    # With epochs=1 the rule's own schedule has nowhere to go, and p stays at p_max.
    tune lpsgdm:p_max=6,epochs=1 0.004
    tune lpsgdm:p_max=2 0.512
    compare_winners
    ;;
  no-cosine)
    schedule+=,floor=1
    tune lpsgdm:p_max=6 0.004
    compare_winners
    ;;
  curvature)
    gradus train --model "$(scale resnet18 lenet)" --epochs "$(scale 200 20)" \
      --schedule "$schedule" "${images[@]}" --optimizer "${resnet18_rules[0]}" --curvature \
      --curvature-every "$(scale 20 2)"
    ;;
  *) usage ;;
esac
