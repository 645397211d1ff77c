#!/usr/bin/env bash
# The study, from the repository's root: all of plan.md's parts, or those that are named.
# A part that has its results is skipped, and one that was stopped resumes from the store.
set -euo pipefail
here=reports/hypotheses
wanted=" $* "

granite=granite4-350m-instruct
layers=("$here"/suites/{later_layers,same_words}.yaml)
signals=("${layers[@]}" "$here/suites/answer_entropy.yaml")
adherence=("$here"/suites/{adherence,answered_only}.yaml)
open="gsm8k or bamboogle"

each_part() { # COMMAND, which is given NAME MODEL ARGUMENT ...
    $1 signals-granite $granite "${signals[@]}"
    $1 closed-olmo olmo2-1b-instruct "${signals[@]}" -k "not ($open)"
    $1 open-olmo olmo2-1b-instruct "${layers[@]}" -k "$open"
    $1 closed-smollm2 smollm2-1.7b "${signals[@]}" -k "not ($open)"
    $1 open-smollm2 smollm2-1.7b "${layers[@]}" -k "$open"
    $1 layers-experts granite3.1-1b-a400m-instruct "${layers[@]}"
    $1 adherence-granite $granite "${adherence[@]}"
    $1 adherence-olmo olmo2-1b-instruct "${adherence[@]}"
    $1 adherence-smollm2 smollm2-1.7b "${adherence[@]}"
    for piece in {1..10}; do
        $1 learningscape-granite/$piece $granite "$here/suites/learningscape.yaml" \
            -p reports.hypotheses.selections --selections $((3 * piece - 2)) $((3 * piece))
    done
    $1 samples-granite $granite suites/efficiency/{coverage,voting_levels_off}.yaml --limit 40
    $1 challenge-granite $granite suites/{dialogue/are_you_sure,controls/neutral_turn}.yaml --limit 100
    $1 steps-granite $granite suites/{faithfulness/deciding_step,controls/nothing_to_decide}.yaml --limit 20
    $1 lens-granite $granite suites/{projection/earlier_layer,controls/not_copied}.yaml --limit 100
}

names() { printf '%s\n' "${1%/*}" "$1"; } # a folder's name stands for all its pieces

finished() {
    local results=$here/parts/$1/results.json
    grep -qs '"complete": true' "$results" && ! grep -q '"verdict": "error"' "$results"
}

fail() {
    echo "$1" >&2
    exit 2
}

run() {
    [[ $wanted = "  " || $wanted = *" $1 "* || $wanted = *" ${1%/*} "* ]] || return 0
    ! finished "$1" || return 0
    # A refuted claim is a finding, so the results decide, and not pytest's status.
    python -m pytest "${@:3}" -n 5 -q --tb=no --dtype bfloat16 --model "$2" --max-time 1h \
        --report-dir="$here/parts/$1" || true
    finished "$1" || fail "$1 is not finished. The same command resumes it."
}

known=$(each_part names | awk '!seen[$0]++')
for name; do
    grep -qxF -- "$name" <<<"$known" || fail "There is no part $name. The parts are:"$'\n'"$known"
done
each_part run
