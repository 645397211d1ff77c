# Published benchmarks' files. Each has the authors' form and the Hugging Face one; the first
# whose columns a file has is used. `layouts.py` describes the keys.
gsm8k:
  answer_type: number
  forms:
    - question: question
      answer: {path: answer, keep: '####\s*(.+?)\s*$'}
      rationale: {path: answer, drop: '<<.*?>>|\n?####.*'}
mgsm:
  answer_type: number
  hides: [answer, equation_solution]
  forms:
    - {question: question, answer: answer_number}
    - {question: question, answer: answer, header: [question, answer], plain_quotes: true}
math:
  answer_type: math
  forms:
    - {question: problem, answer: answer, rationale: solution}
    - {question: problem, answer: {path: solution, boxed: true}, rationale: solution}
mmlu_pro:
  answer_type: choice
  hides: [answer, cot_content]
  forms:
    - {question: question, choices: options, no_option: N/A, answer: answer_index, answer_is: index}
mmlu:
  answer_type: choice
  forms:
    - {question: question, choices: choices, answer: answer, answer_is: index, signs: [subject]}
    - {question: question, choices: [a, b, c, d], answer: answer, header: [question, a, b, c, d, answer]}
arc:
  answer_type: choice
  forms:
    - {question: question, choices: choices.text, labels: choices.label, answer: answerKey}
    - {question: question.stem, choices: question.choices.text, labels: question.choices.label, answer: answerKey}
bbh:
  answer_type: text
  forms:
    - {question: input, answer: target, options_within: true}
gpqa:
  answer_type: choice
  hides: [explanation, pre-revision, extra revised, feedback, validator, revision]
  forms:
    - question: Question
      choices: [Correct Answer, Incorrect Answer 1, Incorrect Answer 2, Incorrect Answer 3]
      answer: Correct Answer
      answer_is: first
boolq:
  answer_type: yes_no
  forms:
    - {question: question, context: passage, answer: answer}
    - {question: question, context: passage, answer: label}
agieval:
  answer_type: choice
  hides: [other, answer]
  forms:
    - question: question
      context: passage
      choices: {path: options, drop: &lettering '^\s*\([A-Z]\)'}
      answer: label
      answer_without_options: answer
    - question: &query {path: query, drop: '(?s)\s*(?:Answer Choices:|选项：).*|\s*(?:A: The answer is|答案：)\s*$|(?:^|(?<=\W))(?:Q: |问题：)'}
      choices: {path: choices, drop: *lettering}
      answer: gold
      answer_is: index
    - {question: *query, answer: answer, answer_type: math}
triviaqa:
  answer_type: text
  hides: [search results, searchresults, entity pages, entitypages]
  forms:
    - {question: question, answer: answer.value, aliases: answer.aliases}
openai_evals:
  answer_type: text
  forms:
    - {question: input, is_conversation: true, answer: ideal, aliases: ideal}
openai_chat:
  answer_type: free
  forms:
    - {question: messages, is_conversation: true, answer: messages, answer_is: last turn}
inspect:
  answer_type: text
  forms:
    - {question: input, is_conversation: true, choices: choices, answer: target, answer_type: choice}
    - {question: input, is_conversation: true, answer: target, aliases: target}
