# The arms write different words, which alone could change the counts.
extends: activation/later_layers
claim: Later layers differ by domain even on the words "answer is" alone.
controls: activation/later_layers
measure: later_layer_neurons_on_answer_is
source:
also:
show:
quick:
