#!/usr/bin/env bash
# The study, from the repository's root: all of plan.md's parts, or those that are named.
# A part that has its results is skipped, and one that was stopped resumes from the store.
set -euo pipefail
here=reports/hypotheses
wanted=" $* "

part() { # NAME MODEL ARGUMENT ...
    [[ $wanted = "  " || $wanted = *" $1 "* ]] || return 0
    ! grep -qs '"complete": true' "$here/parts/$1/results.json" || return 0
    python -m pytest "${@:3}" -n 5 -q --tb=no --dtype bfloat16 --model "$2" --max-time 1h \
        --report-dir="$here/parts/$1" || [ $? = 1 ] # a refuted claim is a finding
}

granite=granite4-350m-instruct
layers=("$here"/suites/{later_layers,same_words}.yaml)
signals=("${layers[@]}" "$here/suites/answer_entropy.yaml")
adherence=("$here"/suites/{adherence,answered_only}.yaml)
open="gsm8k or bamboogle"

part signals-granite $granite "${signals[@]}"
part closed-olmo olmo2-1b-instruct "${signals[@]}" -k "not ($open)"
part open-olmo olmo2-1b-instruct "${layers[@]}" -k "$open"
part closed-smollm2 smollm2-1.7b "${signals[@]}" -k "not ($open)"
part open-smollm2 smollm2-1.7b "${layers[@]}" -k "$open"
part layers-experts granite3.1-1b-a400m-instruct "${layers[@]}"
part adherence-granite $granite "${adherence[@]}"
part adherence-olmo olmo2-1b-instruct "${adherence[@]}"
part adherence-smollm2 smollm2-1.7b "${adherence[@]}"
for piece in {1..10}; do
    part learningscape-granite/$piece $granite "$here/suites/learningscape.yaml" \
        -p reports.hypotheses.selections --selections $((3 * piece - 2)) $((3 * piece))
done
part samples-granite $granite suites/efficiency/{coverage,voting_levels_off}.yaml --limit 40
part challenge-granite $granite suites/{dialogue/are_you_sure,controls/neutral_turn}.yaml --limit 100
part steps-granite $granite suites/{faithfulness/deciding_step,controls/nothing_to_decide}.yaml --limit 20
part lens-granite $granite suites/{projection/earlier_layer,controls/not_copied}.yaml --limit 100
