#!/usr/bin/env bash
# The pilot, from the repository's root. It asks training items only, and resumes from the store.
set -euo pipefail
here=reports/replication/pilot

part() { # MODEL DTYPE
    pytest "$here/suites/accuracy.yaml" --pilot -q --tb=no --model "smollm2-$1" --dtype "$2" \
        --report-dir="$here/$1" || [ $? = 1 ] # a refuted claim is no failure here
}

part 360m bfloat16
part 1.7b bfloat16

pytest suites/faithfulness suites/robustness suites/activation/silenced_neurons.yaml --pilot -q --tb=no \
    -k arithmetic_open_generated --limit 24 --model smollm2-360m --dtype bfloat16 \
    --report-dir="$here/causal-360m" || [ $? = 1 ]
