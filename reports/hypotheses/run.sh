#!/usr/bin/env bash
# The study, from the repository's root: all the parts of its two plans, or those that are named.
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
    first_plan "$1" --dtype=bfloat16
    $1 adherence-granite $granite "${adherence[@]}" --limit 400
    $1 cause-smollm2 smollm2-1.7b "$here"/suites/cause/{regularity,moves_adherence}.yaml
    $1 hiding-granite $granite suites/inside/{structure,numbers,rationale_by_layer}.yaml \
        suites/controls/{numbers_without_exemplars,structure_without_question,needs_its_rationale}.yaml --limit 50
    $1 steering-granite $granite suites/{inside/steering,controls/steering_damage}.yaml --limit 50
    $1 challenge-granite $granite suites/{dialogue/are_you_sure,controls/neutral_turn}.yaml --limit 100
    $1 adherence-smollm2 smollm2-1.7b "${adherence[@]}" --limit 300
    $1 adherence-olmo olmo2-1b-instruct "${adherence[@]}" --limit 100
    for piece in {1..15}; do
        $1 demonstrations-granite/$piece $granite "$here"/suites/demonstrations/{equal_votes,random_sets,nearest}.yaml \
            -p reports.hypotheses.selections --selections $piece $piece
    done
}

first_plan() { # COMMAND PRECISION
    $1 signals-granite $granite "$2" "${signals[@]}"
    $1 closed-olmo olmo2-1b-instruct "$2" "${signals[@]}" -k "not ($open)"
    $1 open-olmo olmo2-1b-instruct "$2" "${layers[@]}" -k "$open"
    $1 closed-smollm2 smollm2-1.7b "$2" "${signals[@]}" -k "not ($open)"
    $1 open-smollm2 smollm2-1.7b "$2" "${layers[@]}" -k "$open"
    $1 layers-experts granite3.1-1b-a400m-instruct "$2" "${layers[@]}"
    for piece in {1..10}; do
        $1 learningscape-granite/$piece $granite "$2" "$here/suites/learningscape.yaml" \
            -p reports.hypotheses.selections --selections $((3 * piece - 2)) $((3 * piece))
    done
    $1 samples-granite $granite "$2" suites/efficiency/{coverage,voting_levels_off}.yaml --limit 40
    $1 steps-granite $granite "$2" suites/{faithfulness/deciding_step,controls/nothing_to_decide}.yaml --limit 20
    $1 lens-granite $granite "$2" suites/{projection/earlier_layer,controls/not_copied}.yaml --limit 100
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
    python -m pytest "${@:3}" -n 5 -q --tb=no --model "$2" --max-time 1h \
        --report-dir="$here/parts/$1" || true
    finished "$1" || fail "$1 is not finished. The same command resumes it."
}

known=$(each_part names | awk '!seen[$0]++')
for name; do
    grep -qxF -- "$name" <<<"$known" || fail "There is no part $name. The parts are:"$'\n'"$known"
done
each_part run
