#!/usr/bin/env bash
# The pilot, from the repository's root: all of its parts, or those that are named.
set -euo pipefail
here=reports/hypotheses
wanted=" $* "

part() { # NAME MODEL ITEMS SUITE ...
    local suites=("${@:4}")
    [[ $wanted = "  " || $wanted = *" $1 "* ]] || return 0
    suites=("${suites[@]/#/$here/suites/}")
    python -m pytest "${suites[@]/%/.yaml}" --pilot -n 5 -q --tb=no --dtype bfloat16 --model "$2" \
        --limit "$3" --report-dir="$here/pilot/$1" || [ $? = 1 ] # a refuted claim is no failure here
}

signals=(later_layers same_words answer_entropy)
part signals-granite granite4-350m-instruct 8 "${signals[@]}"
part signals-olmo olmo2-1b-instruct 6 "${signals[@]}"
part signals-smollm2 smollm2-1.7b 6 "${signals[@]}"
part signals-experts granite3.1-1b-a400m-instruct 6 later_layers same_words
part adherence-granite granite4-350m-instruct 8 adherence
