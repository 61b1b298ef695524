"""A pretrained sentence encoder, asked about one word at a time."""

from collections.abc import Sequence

import torch
from transformers import AutoModel, AutoTokenizer

ENGLISH = "all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
MULTILINGUAL = "paraphrase-multilingual-MiniLM-L12-v2", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
WORDS_IN_A_BATCH = 256


class Teacher:
    def __init__(self, name: str, revision: str) -> None:
        repository = f"sentence-transformers/{name}"
        self._tokenizer = AutoTokenizer.from_pretrained(repository, revision=revision)
        self._model = AutoModel.from_pretrained(repository, revision=revision).eval()

    def tokens(self) -> list[str]:
        """Its own vocabulary, in which commoner tokens tend to come first."""
        numbers = self._tokenizer.get_vocab()
        return sorted(numbers, key=numbers.__getitem__)

    @torch.no_grad()
    def encode(self, words: Sequence[str]) -> torch.Tensor:
        """Unit vectors. Words of one length are batched together, so none needs padding."""
        tokens = self._tokenizer(list(words))["input_ids"]
        lengths = torch.tensor([len(each) for each in tokens])
        vectors = torch.empty(len(words), self._model.config.hidden_size)
        for length in lengths.unique():
            for batch in torch.where(lengths == length)[0].split(WORDS_IN_A_BATCH):
                inputs = torch.tensor([tokens[at] for at in batch.tolist()])
                vectors[batch] = self._model(inputs).last_hidden_state.mean(dim=1)
        return torch.nn.functional.normalize(vectors)
