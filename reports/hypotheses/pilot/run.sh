#!/usr/bin/env bash
# The pilot, from the repository's root: all of its parts, or those that are named.
set -euo pipefail
here=reports/hypotheses/pilot
wanted=" $* "

part() { # NAME MODEL ARGUMENT ...
    [[ $wanted = "  " || $wanted = *" $1 "* ]] || return 0
    python -m pytest "${@:3}" --pilot -n 5 -q --tb=no --model "$2" --dtype float32 \
        --report-dir="$here/$1" || [ $? = 1 ] # a refuted claim is no failure here
}

signals=("$here"/suites/{layers,entropy,same_words}.yaml)
part signals-olmo olmo2-1b-instruct "${signals[@]}" --limit 5
part signals-smollm2 smollm2-1.7b "${signals[@]}" --limit 5
part signals-experts granite3.1-1b-a400m-instruct "$here"/suites/{layers,same_words}.yaml --limit 5
part signals-granite granite4-350m-instruct "${signals[@]}"
