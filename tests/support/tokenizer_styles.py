"""Small trained tokenizers whose boundaries between tokens follow different rules."""

from functools import cache

from tokenizers import Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, trainers

from support.models import CHAT, SPECIAL, czech_texts, trained_tokenizer, wrap

STYLES = ["bytes", "pieces", "regex", "prepend", "unigram", "wordpiece"]
_LLAMA_3_PATTERN = (
    r"[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


@cache
def get_tokenizer(style):
    if style in ("bytes", "pieces"):
        return trained_tokenizer(style)
    options = {"vocab_size": 700, "special_tokens": [*SPECIAL, "<unk>"], "show_progress": False}
    texts = [text[:1500] for text in czech_texts()[::3]]
    if style == "regex":
        core = Tokenizer(models.BPE(ignore_merges=True))
        core.pre_tokenizer = pre_tokenizers.Sequence(
            [
                pre_tokenizers.Split(Regex(_LLAMA_3_PATTERN), "isolated"),
                pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
            ]
        )
        core.decoder = decoders.ByteLevel()
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(initial_alphabet=alphabet, **options)
    elif style == "prepend":
        core = Tokenizer(models.BPE(unk_token="<unk>"))
        core.normalizer = normalizers.Sequence(
            [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
        )
        core.decoder = decoders.Metaspace()
        trainer = trainers.BpeTrainer(**options)
    elif style == "unigram":
        core = Tokenizer(models.Unigram())
        core.normalizer = normalizers.NFKC()
        core.pre_tokenizer = pre_tokenizers.Metaspace()
        core.decoder = decoders.Metaspace()
        trainer = trainers.UnigramTrainer(unk_token="<unk>", **options)
    else:
        core = Tokenizer(models.WordPiece(unk_token="<unk>"))
        core.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        core.decoder = decoders.WordPiece()
        trainer = trainers.WordPieceTrainer(**options)
    core.train_from_iterator(texts, trainer)
    tokenizer = wrap(core, bos=style != "unigram")
    tokenizer.chat_template = CHAT
    return tokenizer
