extends: regularity
claim: Exemplars that all have one form give higher adherence than the same exemplars in four forms.
controls: cause/regularity
measure: adherence
also: [reply_tokens]
source:
