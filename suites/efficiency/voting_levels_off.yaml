extends: efficiency/coverage
claim: A vote among 32 samples is within three points of a vote among 16.
measure: vote_at_32
expect: abs(sampled.vote_at_32 - sampled.vote_at_16) < 0.03
limit: 200
