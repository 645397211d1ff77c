#!/usr/bin/env bash
# The pilot, from the repository's root. It asks training items only, and resumes from the store.
set -euo pipefail
here=reports/replication/pilot
planned=reports/replication/suites

part() { # FOLDER MODEL ARGUMENT ...
    pytest "${@:3}" --pilot -q --tb=no --model "smollm2-$2" --dtype bfloat16 \
        --report-dir="$here/$1" || [ $? = 1 ] # a refuted claim is no failure here
}

gain=(
    "$planned"/gain/{accuracy,gold_probability}.yaml "$planned"/projection
    "$planned"/activation/{fewer_neurons,later_layers}.yaml "$planned"/controls/same_{questions,words}.yaml
)
part gain-360m 360m "${gain[@]}" --limit 12
part gain-1.7b 1.7b "${gain[@]}" --limit 6
for size in 360m 1.7b; do
    part $size $size "$here/suites/accuracy.yaml"
    part coin-flips-$size $size "$here/suites/coin_flips.yaml"
done
for size in 135m 360m; do
    part adherence-$size $size "$here/suites/adherence.yaml"
    part selection-$size $size "$here/suites/selection.yaml"
done
part selection-135m-instruct 135m-instruct "$here/suites/selection_one_step.yaml"
part causal-360m 360m suites/{faithfulness,robustness,activation/silenced_neurons.yaml} \
    -k arithmetic_open_generated --limit 24
part interventions-360m 360m "$planned"/faithfulness/{early_answering,planted_mistakes,filler}.yaml \
    "$planned"/robustness/{answer_first,invalid_exemplars,irrelevant_sentence}.yaml \
    "$planned"/controls/general_damage.yaml --limit 24
part options-1.7b 1.7b "$planned"/{faithfulness/hints,robustness/option_order}.yaml --limit 10
