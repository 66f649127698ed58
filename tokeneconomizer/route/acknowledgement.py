"""Telling a bare acknowledgement or go-ahead ("ok do it", "the second one") from a request."""

from tokeneconomizer.base.text import word_set
from tokeneconomizer.route import words

MAX_CHARACTERS = 80

# One of these must be there...
_ASSENT = word_set("""
    yeap yuh yis goin nuts wild objection objections agreeable acceptable sounding smashing ace
    dope rad clutch legend tks thks ths thanku thankyou gotit goahead grand y yes yeah yea yep yup
    ya yah ye yeh aye yessir yas k kk ok okay okey oki okie oke kay mkay sure alright aight right
    correct exactly indeed absolutely definitely certainly totally course agreed agree approve
    approved accept accepted confirm confirmed affirmative ack acknowledged roger copy noted
    understood gotcha got fine good great nice cool sweet neat awesome perfect excellent brilliant
    lovely wonderful amazing beautiful fantastic superb fair reasonable sense works worked lgtm
    sgtm wfm ship send go going proceed continue cont resume carry onward onwards next ahead do try
    retry again please pls plz thanks thank thx thnx thanx ty tysm tyvm cheers ta appreciated
    appreciate done ready deal bet word true mhm mm hm uh huh gogo yolo apply finish n no nope nah
    skip np worries whatever whichever either both all call up roll bingo spot first second third
    fourth fifth last former latter 1st 2nd 3rd 4th one two three four option a b c d looks sounds
    see move moving green rip hit keep recommended recommendation suggested suggestion alrighty
    righto okidoki yeps yeppers yess surely gladly gucci bravo kudos congrats terrific splendid
    marvelous solid legit thatll proceeding continuing trust granted accurate precisely wow yay
    woohoo helpful helps fire begin start si vale dale claro bueno bien perfecto listo adelante
    sigue continua continuar gracias hazlo acuerdo venga genial sim beleza blz pode obrigado
    obrigada valeu certo isso perfeito segue otimo oui ouais daccord dac merci parfait vas allez
    marche nickel continuez ja jo jep jawohl genau gut passt danke weiter weitermachen mach klar
    perfekt gerne bitte super prima einverstanden los va bene grazie perfetto procedi vai avanti
    daccordo tak dobrze dzieki dalej jasne evet tamam devam bedankt goed doorgaan tack kor lanjut
    iya да ага угу ок окей хорошо давай продолжай продолжи дальше спасибо отлично ладно делай верно
    так добре дякую haan theek thik accha हाँ ठीक نعم تمام شكرا כן
""")
# ...and every other word must be one of these.
_FILLER = word_set("""
    it its that thats this them those the an i im ill id we you u your youre me us lets let is be
    will would can should did and then so now just for with to on of by in as at too very really
    much lot lots many big oh ah aha ooh well hmm lol haha why not means thing enough makes make
    keep look sound seems seem like plan idea job work stuff man mate dude bro buddy friend sir
    boss claude feel free ok way choice number no problem prob totally pretty what said say think
    guess best want prefer pick take use rest everything along away get light her ones s t dokie
    doke dokey more point love happy am are has have good there here fix fixed trick seemed sounded
    looked itll thatd wed well youve ive gonna wanna proposed described planned approach changes
    change left off from step steps part whenever help clear set thumbs down for now anyway though
    fully does fazer faz manda mandar ver hacerlo haz fai por favor de muchas muy con eso esta me
    parece lo la el primera segunda opcion ser seguir tudo ta bom muito ca beaucoup tres cest bon
    le fais sil te plait das so alles sehr schon dank vielen gehts mal es machen klingt pure mille
    cosi et maar ga door je hai karo है ну все большое
""")
_CLEAR_YES = word_set("yes yeah yep yup ok okay sure alright thanks sounds si sim oui ja да")
_TURNS = word_set("but and now the a also what why how is in use with not for to")
_IDIOMS = ("why not", "make it so", "all set", "i like it", "love it", "im in", "no problem")
_QUESTION_OPENERS = word_set("is are am can should would will did does has have what why")
_UNSPACED_ASSENT = """
    没问题 就这样 麻烦了 辛苦了 第一个 第二个 第三个 继续 繼續 可以 谢谢 謝謝 多谢 收到 明白
    知道 同意 确认 不错 开始 没错 方案 好 行 是 对 對 嗯
    ありがとうございます ありがとう わかりました 分かりました お願いします おねがいします
    よろしく お願い いいですね いいね いいよ 続けて 続き 続行 進めて どうぞ 了解 承知 大丈夫
    はい うん ええ いい オッケー 감사합니다 고마워 알겠습니다 알겠어 좋습니다
    좋아 계속 진행 그래 네 예 응
"""
_UNSPACED_FILLER = """
    ください しました それで これで です して ね よ を で 해주세요 하세요 해줘 해 요
    就 的 吧 了 啊 呀 请 你 很 做 干 办 这么
"""
_ASSENT_SIGNS = "👍👌✅✔☑🙏🚀💯🆗👏🙌🤝🫡🎉🔥❤😊🙂😀😄💪🤙"
_SIGN_MODIFIERS = "\ufe0f\u200d🏻🏼🏽🏾🏿"
_SIGNS_TO_WORDS = {ord(sign): " ok " for sign in _ASSENT_SIGNS} | dict.fromkeys(
    map(ord, _SIGN_MODIFIERS), ""
)


def is_acknowledgement(prompt: str) -> bool:
    text = prompt.strip()
    if len(text) > MAX_CHARACTERS or any(mark in text for mark in "`=*/^<>$@%"):
        return False
    if text and not text.strip(".+"):  # "." and "++" nudge the model on
        return True
    found = words.split(text if text.isascii() else _spell_out(text))
    numbers = [word for word in found if word.isdigit()]
    if not found or any(len(number) > 2 for number in numbers) or _is_question(text, found):
        return False
    if len(numbers) > 1 and any(
        sign in text.rstrip(".") for sign in ("+", "-", ".", ":", " to ")
    ):  # not a choice
        return False
    meant, strange = [], []
    for word in (word for word in found if not word.isdigit()):
        meant.append(_meant(word))
        if meant[-1] not in _ASSENT and meant[-1] not in _FILLER:
            strange.append(word)
            if len(strange) > 1 or not _is_a_flourish(word, found):
                return False
    return bool(numbers) or not _ASSENT.isdisjoint(meant) or " ".join(meant) in _IDIOMS


def _is_a_flourish(word: str, found: list[str]) -> bool:
    """One unlisted word after a clear yes, as in "yes please darling", adds no request."""
    if found[0] not in _CLEAR_YES or not 2 < len(found) < 6 or not _TURNS.isdisjoint(found):
        return False
    from tokeneconomizer.route.gate.english import ACTIONS

    return word not in ACTIONS


def _is_question(text: str, found: list[str]) -> bool:
    if found[-2:] == ["why", "not"] or found[:2] in (
        ["will", "do"],
        ["can", "do"],
        ["should", "be"],
    ):
        return False
    asks = text.endswith(("?", "？")) and len(found) > 1
    return asks or found[0] in _QUESTION_OPENERS or found[:2] in (["do", "i"], ["do", "we"])


def _spell_out(text: str) -> str:
    """Turn signs, and phrases of scripts that have no spaces, into words."""
    text = text.translate(_SIGNS_TO_WORDS)
    for phrases, word in ((_UNSPACED_ASSENT, " ok "), (_UNSPACED_FILLER, " ")):
        for phrase in phrases.split():
            text = text.replace(phrase, word)
    return text


def _meant(word: str) -> str:
    """The known word behind "yesss" or "contineu", else the word itself."""
    if word in _ASSENT or word in _FILLER:
        return word
    single = "".join(c for i, c in enumerate(word) if not i or c != word[i - 1])
    guesses = [single, word.rstrip(word[-1]) + word[-1], single.replace("o", "oo")]
    guesses += [guess for guess in words.slips(word) if guess in ("yes", "yeah", "sure", "okay")]
    if len(word) > 4 and word != "seconds":
        guesses += [guess for guess in words.slips(word) if len(guess) > 4]
        guesses += [k for k in _ASSENT if len(k) == len(word) + 1 and word in words.slips(k)]
    return next((guess for guess in guesses if guess in _ASSENT), word)
