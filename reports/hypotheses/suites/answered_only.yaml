extends: controls/answered_only
controls: adherence
draws:
limit: 100
expect: correlation(adherence[answered], accuracy[answered]) > 0
