# What both recipes share: their arguments, and how they call gradus.
# shellcheck shell=bash
set -euo pipefail

small=false
dry_run=false
while [[ ${1:-} == --* ]]; do
  case $1 in
    --small) small=true ;;
    --dry-run) dry_run=true ;;
    *) break ;;
  esac
  shift
done

# The comment at the top of the recipe is its help.
usage() {
  sed -n '2,/^$/s/^# \{0,1\}//p' "$0" >&2
  exit 2
}

(($# >= 2)) || usage
experiment=$1
data=$2
shift 2

# Prints its first argument, or with --small its second.
scale() {
  if $small; then echo "$2"; else echo "$1"; fi
}

out=runs/$(basename "$0" .sh)-$experiment-$(basename "$data")$(scale "" -small)

# --out is kept apart from the user's other options, since a recipe may make folders inside it.
more_options=()
while (($# > 0)); do
  case $1 in
    --out)
      (($# >= 2)) || usage
      out=$2
      shift
      ;;
    --out=*) out=${1#--out=} ;;
    *) more_options+=("$1") ;;
  esac
  shift
done

# GRADUS may be several words, as in GRADUS="mpirun -n 4 gradus".
gradus() {
  local program=("$(dirname "$0")/../../build/gradus")
  [[ -z ${GRADUS:-} ]] || read -ra program <<<"$GRADUS"
  # An option that the user gives takes the place of the recipe's, with all its values.
  local word replaced=false kept=()
  for word in "$@" --data "$data" --out "$out"; do
    if [[ $word == --* ]]; then
      [[ " ${more_options[*]:-} " == *" $word"[\ =]* ]] && replaced=true || replaced=false
    fi
    $replaced || kept+=("$word")
  done
  set -- "${kept[@]}" ${more_options[@]+"${more_options[@]}"}
  echo "gradus $*"
  $dry_run || "${program[@]}" "$@"
}
