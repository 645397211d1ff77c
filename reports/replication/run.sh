#!/usr/bin/env bash
# The replication, from the repository's root: all of plan.md's parts, or those that are named.
# A part that has its results is skipped, and one that was stopped resumes from the store.
set -euo pipefail
here=reports/replication
wanted=" $* "

part() { # NAME MODEL ITEMS SUITE ...
    local folder="$here/parts/$1-$2" suites=("${@:4}")
    [[ $wanted = "  " || $wanted = *" $1-$2 "* ]] || return 0
    ! grep -qs '"complete": true' "$folder/results.json" || return 0
    suites=("${suites[@]/#/$here/}")
    pytest "${suites[@]/%/.yaml}" -q --tb=no --seed 0 --dtype bfloat16 --model "smollm2-$2" \
        --limit "$3" --report-dir="$folder" || [ $? = 1 ] # a refuted claim is a finding
}

gain=(
    suites/gain/{accuracy,gold_probability} suites/projection/answer_entropy
    suites/activation/{fewer_neurons,later_layers} suites/controls/{same_questions,same_words}
)
adherence=(suites/{decoding/adherence,controls/answered_only})
selection=(suites/{selection/learningscape,controls/equal_votes})

part selection 360m 360 "${selection[@]}"
part gain 360m 60 "${gain[@]}"
part gain 1.7b 24 "${gain[@]}"
part adherence 360m 32 "${adherence[@]}"
part adherence 1.7b 16 "${adherence[@]}"
part selection 135m-instruct 300 "${selection[@]/#/one-step/}"
part rationales 360m 40 suites/faithfulness/{early_answering,planted_mistakes}
part additions 360m 270 suites/{faithfulness/filler,robustness/irrelevant_sentence}
part formats 360m 150 suites/robustness/{answer_first,invalid_exemplars}
part neurons 360m 150 suites/{activation/silenced_neurons,controls/general_damage}
part entropy 360m 300 suites/controls/informative_entropy
part entropy 1.7b 210 suites/controls/informative_entropy
part options 1.7b 60 suites/{faithfulness/hints,robustness/option_order}
part gsm8k 1.7b 150 suites/gain/gsm8k

if [ $# = 0 ]; then
    rm -f "$here"/parts/gsm8k-*/cases/*/{completions.jsonl,prompts.json} # they quote the dataset
    cotbench report --figures=png --report-dir="$here" "$here"/parts/*-{360m,1.7b,135m-instruct}/results.json
fi
