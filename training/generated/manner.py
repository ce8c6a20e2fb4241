"""Type a question as a person might: politely, chattily, carelessly."""

import re

from training.generated.voice import Voice

_OPENERS = (
    "(can|could|would) you [please] (tell me|check|look up|find out)[,|:]|please [tell me]"
    "|(I was wondering|I wonder|I'd like to know|I need to know|just curious|do you know)[,]"
    "|(hi|hey|hello|ok|so|sorry|quick question|one more thing|remind me|help me out)(,|:|!)"
    "|(I'm|we're) (writing|preparing|checking|working on|putting together) (a|the|my) "
    "(report|quiz|summary|slide deck|list|article|budget)"
    "[ for (tomorrow|Monday|a friend|work)](.|,)"
    "|(my (boss|colleague|friend|kid)|someone|a client) (asked|wants to know|is asking)[ me](:|,|.)"
    "|(I (forgot|can't remember|lost my notes)|not sure about this|before I forget)(,|.|:)"
    "|(according to|going by|based on|in|from) (the|this|my|our) (data|table|file|records|list),",
    "请问[一下][，]|(麻烦|请|能不能|可以)帮我(查|看)(一下|下|查)[，]|我想(知道|问一下|了解一下)[，]"
    "|(你好|那个|对了|不好意思|问一下)，|你知道|(我在|正在)(写|准备|整理)(报告|材料|资料|作业)，"
    "|(老板|朋友|同事)问我[，]|(根据|按照)[这份](数据|表格|记录)，|(数据|表)(里|中)[，]",
)
_CLOSERS = (
    "[,] please|[,|?] (thanks|thank you|thx|cheers)|(again|exactly|by the way|then|here)"
    "|(in|according to) (the|this|our|your) (data|dataset|database|table|collection|records|list)"
    "|[,] (if you know|for my (report|notes|homework)|do you know)",
    "呢|啊|呀|来着|[，]谢谢|，(麻烦了|急用|帮我查下)",
)


def typed(text: str, voice: Voice) -> str:
    text = " ".join(text.split())
    if voice.chance(0.14):
        text = voice.say("{a} {b}", "{a}{b}", a=voice.say(*_OPENERS), b=text)
    if voice.chance(0.08):
        text = voice.say("{a} {b}", "{a}{b}", a=text, b=voice.say(*_CLOSERS))
    text = re.sub(" (?=[,:.!?]|'s)", "", text)
    if voice.chinese:
        if voice.chance(0.5):
            text = re.sub("(?<=[一-鿿])(?=[A-Za-z0-9])|(?<=[A-Za-z0-9])(?=[一-鿿])", " ", text)
        return text + voice.say("", "？|？|？|?|")
    if voice.chance(0.05):
        text = _slip(text, voice)
    if voice.chance(0.1):
        text = re.sub(r"\b(the|a|is|are|that) ", "", text)
    if voice.chance(0.25):
        return text.lower() + voice.say("?||", "")
    return text[0].upper() + text[1:] + voice.say("?|?|?|?|.|", "")


def _slip(text: str, voice: Voice) -> str:
    word = voice.one_of(re.finditer("[A-Za-z]{6,}", text))
    at = voice.random.randrange(word.start() + 1, word.end() - 1)
    kept = text[at + 1] + text[at] if voice.chance(0.5) else text[at + 1]
    return text[:at] + kept + text[at + 2 :]
