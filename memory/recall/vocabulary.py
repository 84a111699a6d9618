"""Word lists. A language with none is still searched; its commonest words just weigh little instead of nothing."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


PLEASANTRIES = _words(
    """hi hello hey hiya yo thanks thank thx ok okay yes yeah yep no nope please bye goodbye cheers sure alright noted
    hola gracias bonjour salut merci hallo danke ola obrigado obrigada ciao grazie привет спасибо"""
)
# What small talk is made of. Among other words these count.
SMALL_TALK = _words(
    """good great nice cool fine morning evening afternoon night got done understood welcome problem will keep mind
    remembered lot much sounds perfect 你好 您好 谢谢 好的 こんにちは ありがとう おはよう はい"""
)
ENGLISH = _words(
    """a about after again all also am an and any are as at be because been before being but by can could d did didn do
    does doesn doing don for from had has have having he her here hers him his how i if in into is isn it its just ll m
    me my not of on or our out re s she should so some t tell than that the their them then there these they this those
    to too up us ve very was we were what when where which who whom why will with would you your kind type likely"""
)
NOT_ENGLISH = _words(
    """el la los las un una de del que y en es por para mi se lo cual donde cuando como
    le les une des du et est je il elle mon ma mes qui quel quelle ou dans pour
    der das ein eine und ist ich mein meine wo wie wer wann mit von zu im dem den
    um uma os da na em meu minha qual onde di che и в на не что как где я мои моя у с"""
)
STOP_WORDS = PLEASANTRIES | ENGLISH | NOT_ENGLISH
# Past forms and plurals that a stemmer cannot know.
IRREGULAR = dict(
    pair.split(":")
    for pair in _words(
        """ate:eat eaten:eat became:become began:begin begun:begin bought:buy broke:break broken:break brought:bring
        built:build came:come caught:catch children:child chose:choose chosen:choose drank:drink drawn:draw drew:draw
        driven:drive drove:drive feet:foot fell:fall felt:feel flew:fly flown:fly forgot:forget fought:fight found:find
        gave:give given:give gone:go got:get gotten:get grew:grow grown:grow heard:hear held:hold kept:keep knew:know
        known:know led:lead left:leave lent:lend lost:lose made:make men:man met:meet paid:pay ran:run rode:ride
        said:say sang:sing sat:sit saw:see seen:see sent:send shot:shoot slept:sleep sold:sell spent:spend spoke:speak
        spoken:speak stole:steal stolen:steal swam:swim taken:take taught:teach teeth:tooth thought:think threw:throw
        took:take went:go women:woman won:win wore:wear worn:wear written:write wrote:write favourite:favorite
        colour:color neighbour:neighbor mum:mother mom:mother dad:father"""
    )
)
MONTHS = (
    "january jan enero janvier januar janeiro gennaio",
    "february feb febrero fevrier februar fevereiro febbraio",
    "march mar marzo mars marz marco",
    "april apr abril avril aprile",
    "may mayo mai maio maggio",
    "june jun junio juin juni junho giugno",
    "july jul julio juillet juli julho luglio",
    "august aug agosto aout",
    "september sep sept septiembre septembre setembro settembre",
    "october oct octubre octobre oktober outubro ottobre",
    "november nov noviembre novembre novembro",
    "december dec diciembre decembre dezember dezembro dicembre",
)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
ASSISTANTS = _words("assistant chatgpt claude ai bot model")  # as speakers in an imported chat
