extends: controls/answered_only
controls: adherence
draws:
skip: 150
