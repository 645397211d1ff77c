extends: decoding/adherence
limit: 10
