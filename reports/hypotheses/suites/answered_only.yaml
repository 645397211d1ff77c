extends: controls/answered_only
controls: adherence
draws:
limit: 100
