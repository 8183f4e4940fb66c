"""Stanza models that have learnt three sentences by heart, made by Stanza's own trainers.

Like its real models, they split hyphens, and expand a multi-word token: "gonna" is "going to".
"""

import json
from itertools import count
from unittest.mock import DEFAULT, Mock, patch

from ibc_build.treebank.trees import read_tree

SENTENCES = {
    "We want middle-class jobs.": (
        "We| want| middle|-|class| jobs|.",
        "(S (NP (PRP We)) (VP (VBP want) (NP (NML (JJ middle) (HYPH -) (NN class)) (NNS jobs)))"
        " (. .))",
    ),
    "They are gonna win.": (
        "They| are| gonna| win|.",
        "(S (NP (PRP They)) (VP (VBP are) (VP (VBG going) (S (VP (TO to) (VP (VB win)))))) (. .))",
    ),
    "Taxes are high.": (
        "Taxes| are| high|.",
        "(S (NP (NNS Taxes)) (VP (VBP are) (AP (JJ high))) (. .))",
    ),
}
COPIES = 8


def _conllu(text, tree):
    lines = [f"# text = {text}"]
    for number, leaf in enumerate(read_tree(tree).leaves(), 1):
        if leaf.word == "going":
            lines.append("\t".join([f"{number}-{number + 1}", "gonna", *"_" * 8]))
        head = [number - 1, "dep" if number > 1 else "root"]
        lines.append(
            "\t".join(
                map(str, [number, leaf.word, "_", leaf.category, leaf.category, "_", *head, *"__"])
            )
        )
    return "\n".join(lines) + "\n\n"


def _token_ends(tokens):
    """For each character: 1 ends a token, 2 a sentence, and 3 a multi-word token."""
    marks = {".": "2", " gonna": "3"}
    return "".join("0" * (len(token) - 1) + marks.get(token, "1") for token in tokens.split("|"))


def train(folder):
    import torch
    from stanza.models import constituency_parser, mwt_expander, tagger, tokenizer
    from stanza.models.common.pretrain import Pretrain, PretrainedWordVocab
    from stanza.models.constituency import parser_training

    def file(name, parts):
        (folder / name).write_text("".join(parts) * COPIES)
        return folder / name

    def run(trainer, processor, options):
        place = f"--save_dir {folder / 'en' / processor} --save_name tiny.pt"
        trainer.main(f"--lang en --shorthand en_tiny --seed 1 {place} {options}".split())

    text = file("text.txt", (f"{text}\n\n" for text in SENTENCES))
    ends = file("ends.txt", (f"{_token_ends(tokens)}\n\n" for tokens, _ in SENTENCES.values()))
    conllu = file("gold.conllu", (_conllu(text, tree) for text, (_, tree) in SENTENCES.items()))
    trees = file("trees.mrg", (f"(ROOT {tree})\n" for _, tree in SENTENCES.values()))
    (expansions := folder / "mwt.json").write_text(json.dumps([[["gonna", ["going", "to"]], 1]]))
    words = sorted({word for _, tree in SENTENCES.values() for word in read_tree(tree).words()})
    vectors, vocabulary = folder / "en/pretrain/tiny.pt", PretrainedWordVocab(words)
    Pretrain(vocab=vocabulary, emb=torch.eye(len(vocabulary))).save(vectors)

    data = f"--train_file {conllu} --eval_file {conllu} --output_file {folder / 'out.conllu'}"
    run(
        tokenizer,
        "tokenize",
        f"--txt_file {text} --label_file {ends} --dev_txt_file {text} --dev_label_file {ends} "
        f"--dev_conll_gold {conllu} --mwt_json_file {expansions} --conll_file {folder / 'out'} "
        "--hidden_dim 16 --emb_dim 16 --batch_size 8 --max_seqlen 50 --steps 150 --eval_steps 50 "
        "--lr0 0.02 --dropout 0 --unit_dropout 0 --tok_noise 0 --split_mwt_prob 0",
    )
    run(mwt_expander, "mwt", f"{data} --gold_file {conllu} --dict_only")
    run(
        tagger,
        "pos",
        f"{data} --wordvec_pretrain_file {vectors} --hidden_dim 16 --deep_biaff_hidden_dim 16 "
        "--composite_deep_biaff_hidden_dim 8 --num_layers 1 --no_char --word_cutoff 1 --dropout 0 "
        "--word_dropout 0 --lr 0.03 --max_steps 40 --eval_interval 20",
    )
    # Its trainer picks the best epoch with a scorer in Java. Without that, the last one wins.
    with patch.multiple(
        parser_training,
        EvaluateParser=DEFAULT,
        run_dev_set=Mock(side_effect=((n, 0, 0) for n in count())),
    ):
        run(
            constituency_parser,
            "constituency",
            f"--train_file {trees} --eval_file {trees} --wordvec_pretrain_file {vectors} "
            "--no_retag --no_multistage --hidden_size 32 --num_lstm_layers 1 --pattn_num_layers 0 "
            "--optim adamw --learning_rate 0.01 --epochs 4 --epoch_size 60 --train_batch_size 3",
        )

    processors = dict.fromkeys(["tokenize", "mwt", "pos", "constituency"], "tiny")
    needs = {"dependencies": [{"model": "pretrain", "package": "tiny"}]}
    english = {
        name: {"tiny": needs if name in ("pos", "constituency") else {}} for name in processors
    }
    english |= {"pretrain": {"tiny": {}}, "packages": {"default": processors}}
    (folder / "resources.json").write_text(json.dumps({"en": english}))
