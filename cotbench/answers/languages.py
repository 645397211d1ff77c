"""The phrases, by language, with which a reply announces an answer or starts a new question."""

from collections.abc import Iterable
from typing import NamedTuple


class Language(NamedTuple):
    """Each field lists phrases, with | between them."""

    cues: str
    labels: str  # These announce an answer only before a colon.
    questions: str  # These open a new question, before a colon.
    denials: str  # These deny an answer when they stand just after a cue.
    decimal_comma: bool = False


# English cues take more forms than a list could hold, so `cues.py` has them as a pattern.
LANGUAGES = {
    "English": Language("", "solution|a", "question|problem|exercise|q", "not|never|neither"),
    "Bengali": Language("উত্তর হল|উত্তর হলো|উত্তরটি হল|উত্তরটি হলো|উত্তর হচ্ছে", "উত্তর", "প্রশ্ন", ""),
    "Chinese": Language("答案是|答案为|答案為|答案选|答案應該是|答案应该是|答案就是|答案应为|正确选项是|正确选项为|正确的选项是", "答案|答", "问题|問題|题目|问", "不"),
    "French": Language("réponse est|réponse finale est|réponse correcte est", "réponse|réponse finale", "question|problème", "pas", True),
    "German": Language("antwort ist|antwort lautet|ergebnis ist|lösung ist|lautet die antwort|ist die antwort", "antwort", "frage|aufgabe", "nicht|keine?", True),
    "Japanese": Language("答えは|正解は|解答は|回答は", "答え|正解|解答|回答", "問題|質問", ""),
    "Korean": Language("정답은|답은|답변은", "정답|답변|답", "질문|문제", ""),
    "Russian": Language("ответ равен|ответ —|ответ –|ответ -|ответ это|ответ будет|правильный вариант", "ответ", "вопрос|задача", "не", True),
    "Spanish": Language("respuesta es|respuesta final es|respuesta correcta es|opción correcta es", "respuesta|respuesta final", "pregunta|problema", "", True),
    "Swahili": Language("jibu ni|jibu sahihi ni|jibu la mwisho ni", "jibu", "swali", "si|sio|siyo"),
    "Telugu": Language("సమాధానం|జవాబు", "సమాధానం|జవాబు", "ప్రశ్న", ""),
    "Thai": Language("คำตอบคือ|คําตอบคือ|คำตอบก็คือ|คำตอบที่ถูกต้องคือ", "คำตอบ|ตอบ", "คำถาม|โจทย์", "ไม่"),
}  # fmt: skip
# Where the verb comes last, so does its denial.
LATE_DENIALS = "ではありません|ではない|じゃない|아닙니다|아니다|아니에요|নয়|కాదు"

# An option uses these words for "the above", in these languages and in Italian and Portuguese.
THE_ABOVE = (
    "oben|obige|vorgenannt|vorherig|ci-dessus|précédent|anterior|de arriba|precedenti|sopra|acima"
    "|выше|предыдущ|hapo juu|以上|上述|上列|上記|前述|위의|상기|ข้างต้น|ข้างบน|উপরের|উপরোক্ত|పైవ|పైన"
)

END_OF_TURN = (
    *("<|im_end|>", "<|eot_id|>", "<|eom_id|>", "<|eot|>", "<|end|>", "<|return|>"),
    *("<|end_of_text|>", "<end_of_turn>", "<turn|>", "<eos>", "</s>", "<｜end▁of▁sentence｜>"),
    *("<|END_OF_TURN_TOKEN|>", "<|END_RESPONSE|>", "<|endoftext|>"),
)
START_OF_TURN = (
    *("<|im_start|>user", "<|user|>", "[INST]", "<|start_header_id|>user", "<start_of_turn>user"),
    *("<|start_of_role|>user", "<｜User｜>"),
)

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: value for value, word in enumerate(_SMALL.split())}
NUMBER_WORDS |= {word: 10 * value for value, word in enumerate(_TENS.split(), start=2)}
_POWERS = {
    2: "hundred 百 백",
    3: "thousand tausend mil mille тысяч тысячи тысяча 千 천 พัน হাজার",
    4: "万 萬 만 หมื่น",
    5: "lakh lakhs แสน লাখ",
    6: "million millions millionen millón millones миллион миллиона миллионов milioni ล้าน 百万 백만",
    7: "crore crores 千万 천만 কোটি",
    8: "亿 億 억",
    9: "billion milliard milliards milliarde milliarden миллиард миллиарда миллиардов",
    12: "trillion",
    15: "quadrillion",
}
SCALES = {word: 10**power for power, words in _POWERS.items() for word in words.split()}


def phrases(field: str, languages: Iterable[Language] = LANGUAGES.values()) -> str:
    """A pattern that matches any phrase in that field of the languages, longest first."""
    listed = {phrase for language in languages for phrase in getattr(language, field).split("|")}
    return "|".join(sorted(listed - {""}, key=lambda phrase: (-len(phrase), phrase)))
