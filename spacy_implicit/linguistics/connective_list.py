"""English discourse connectives, and the words after which each is no connective.

The sense beside a connective is only a prior. Its senses are counted in annotated data,
where many of the rarer ones never occur.
"""

# Sense (its last part) to connectives.
PRIOR_SENSES = {
    "arg2-as-denier": "but|however|yet|still|nevertheless|nonetheless|even so|all the same|"
    "despite this|despite that|in spite of this|regardless|then again|but then|that said",
    "arg1-as-denier": "although|though|even though",
    "contrast": "in contrast|by contrast|on the other hand|conversely|by comparison|"
    "in comparison|on the contrary|whereas",
    "similarity": "similarly|likewise|in the same way|by the same token",
    "result": "so|thus|therefore|hence|consequently|accordingly|as a result|as a consequence|"
    "in consequence|for this reason|for that reason|for these reasons|"
    "because of this|because of that|"
    "as such|thereby",
    "reason": "because|cause|since|after all|for",
    "arg2-as-cond": "if|as long as",
    "arg1-as-cond": "in that case",
    "arg1-as-negcond": "otherwise",
    "arg2-as-negcond": "unless",
    "arg1-as-goal": "to that end|to this end",
    "conjunction": "and|also|moreover|furthermore|further|in addition|additionally|besides|plus|"
    "nor|as well|what is more|what's more|in fact|indeed|lastly",
    "disjunction": "or|alternatively",
    "equivalence": "in other words|that is|that is to say",
    "arg2-as-instance": "for example|for instance|as an example",
    "arg2-as-detail": "specifically|in particular|more specifically|namely",
    "arg1-as-detail": "in short|in sum|in summary|in brief|overall|in conclusion|"
    "to sum up|to conclude|to summarize",
    "arg2-as-subst": "instead|rather",
    "precedence": "then|later|next|afterwards|afterward|subsequently|thereafter|eventually|finally|"
    "ultimately|in the end|after that|after this|since then|soon after|before|until",
    "succession": "previously|earlier|before that|beforehand|after",
    "synchronous": "meanwhile|at the same time|in the meantime|simultaneously|when|while",
}

# These join clauses. They link to the sentence before only if no main clause follows theirs.
SUBORDINATORS = frozenset(
    "although|even though|though|whereas|because|cause|since|if|as long as|unless|before|until|"
    "after|when|while".split("|")
)
# These can also stand inside the second sentence.
MEDIAL = frozenset(
    "however|also|then|therefore|thus|for example|for instance|though|later|nevertheless|"
    "nonetheless|moreover|furthermore|consequently|subsequently|on the other hand|in contrast|"
    "by contrast|in fact|in other words|as a result|instead|still|as well|meanwhile|likewise|"
    "indeed|ultimately|eventually|afterwards|additionally|in addition".split("|")
)
# At the start of a sentence, these are connectives only before a comma.
NEED_COMMA = frozenset(
    "that is|that is to say|that said|rather|further|overall|besides|regardless|after all|as such|"
    "as well|earlier|similarly|all the same|in the same way|in particular|specifically|"
    "despite this|despite that|in spite of this|because of this|because of that|soon after|"
    "then again|what is more|what's more|in brief|in short|as an example|to sum up|"
    "to conclude|to summarize".split("|")
)
# At the start of a sentence, these may or may not link it to the one before: context decides.
AMBIGUOUS = SUBORDINATORS | frozenset(
    "and|so|or|then|still|later|next|finally|eventually|ultimately|in the end|earlier|previously|"
    "overall|indeed|plus|after all|after that|after this|since then|soon after".split("|")
)
# These do not read well, or clearly, at the start of a sentence.
NOT_SUGGESTED = frozenset(
    "cause|plus|nor|as well|further|also|before|until|after|when|while|whereas|though|since|"
    "thereby|so|but then|that said|as such|what's more|namely|since then|besides|rather|overall|"
    "hence|for|lastly|to sum up|to conclude|to summarize|for these reasons".split("|")
)

_DEGREE = (
    "many|much|few|little|far|long|often|soon|great|good|bad|big|small|large|hard|high|low|strong|"
    "important|very|nice|glad|happy|sorry|cool|cute|sad|true|well|close|deep|fast|quickly|easy"
)
_TIME = "day|morning|evening|night|week|month|year|time|spring|summer|autumn|fall|winter|century"
# A connective to a pattern for what follows it when it is not one.
FALSE_BEFORE = {
    "so": rf"(?:{_DEGREE}|called|that|as|to|be it|it goes|(?:do|did|does|am|is|are|was|were|"
    r"have|has|"
    r"can|will|would) \w+[.,!])(?!\w)|what\?|\w+[.!]+$",
    "however": rf"(?:{_DEGREE})\b",
    "then": r"(?:president|prime minister|secretary|governor|chairman|senator|mayor|director|"
    r"known|called|husband|wife|boyfriend|girlfriend|current|and there)\b",
    "for": r"(?!(?:i|he|she|we|they|there)\b)",
    "thus": r"far\b",
    "yet": r"(?:another|again|more|to)\b",
    "but": r"for\b(?! (?:the|now|me|us|some|many|most|all|a)\b)",
    "still": r"(?:waters?|life|more|others?|another|less|further|[a-z]+ing)\b",
    "next": rf"(?:{_TIME}|to|door|of|in line|is|was|steps?|stop|(?:mon|tues|wednes|thurs|fri|satur|"
    r"sun)day)\b",
    "later": r"(?!(?:on|that|in|he|she|it|they|we|i|you|the|an?|his|her|their|this)\b)\w+s\b",
    "plus": r"(?:\d|size)",
    "cause": r"(?:of|and|for|is|was)\b",
    "after that": rf"(?:{_TIME})\b|(?!(?:he|she|it|they|we|i|you|the|there)\b)\w",
    "after this": r"(?!(?:he|she|it|they|we|i|you|the|there)\b)\w",
    "before that": r"(?!(?:he|she|it|they|we|i|you|the|there)\b)\w",
    "as well": r"as\b",
    "at the same time": r"(?:as|that)\b",
    "also": r"known as\b",
    "otherwise": r"(?:known|called)\b",
    "hence": r"the\b",
    **dict.fromkeys(
        (
            "instead|as a result|as a consequence|in consequence|because|in the end|as an example"
        ).split("|"),
        r"of\b",
    ),
    **dict.fromkeys(
        "in addition|in contrast|by contrast|in comparison|by comparison".split("|"),
        r"(?:to|with)\b",
    ),
}
