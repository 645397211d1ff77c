#!/usr/bin/env bash
# The replication, from the repository's root. It resumes from the store. PAPER_PROMPTS names a folder
# with paper 1's own exemplars, which this repository does not hold; without it, that check is left out.
set -euo pipefail
here=reports/replication

part() { # NAME MODEL DTYPE ITEMS CASES [OPTION ...]
    local folder="$here/parts/$1-$2"
    pytest suites/ --extended -n 4 -q --tb=no --seed 0 --report-dir="$folder" \
        --model "smollm2-$2" --dtype "$3" --limit "$4" -k "$5" "${@:6}" ||
        [ $? = 1 ] # a refuted claim is a finding
}

transfers='adherence or answered_only or transfer'
five_tasks='gsm8k or bamboogle or aqua or sports or coin_flip or pooled'
paper_1="($five_tasks) and not (selection or equal_votes or $transfers)"
transfers="($transfers) and gsm8k"
short='--max-tokens=96' # these models loop, and paper 2 allows 1,024 tokens

part paper-1 135m float32 100 "$paper_1"
part paper-1 360m float32 100 "$paper_1"
part paper-1 1.7b bfloat16 40 "$paper_1"
part transfers 135m float32 50 "$transfers"
part transfers 360m float32 50 "$transfers"
part transfers 1.7b bfloat16 20 "$transfers"
if [ -n "${PAPER_PROMPTS:-}" ]; then
    part their-prompts 135m float32 100 'answer_entropy or later_layers' --prompts="$PAPER_PROMPTS"
fi
part paper-2 135m float32 40 learningscape $short
part tables 135m float32 40 \
    '((all_methods or cost or equal_votes) and coin_flip) or ((ablation or top_k) and csqa)' $short
part paper-2 360m float32 40 learningscape $short
part paper-2 1.7b bfloat16 20 'learningscape and coin_flip' $short
part paper-2-svamp 1.7b float32 20 'learningscape and svamp' --max-tokens=300

cotbench report --no-text --figures=png --report-dir="$here" \
    "$here"/parts/{paper-1,transfers,paper-2}-{135m,360m,1.7b}/results.json \
    "$here"/parts/{paper-2-svamp-1.7b,tables-135m}/results.json
