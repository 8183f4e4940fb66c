# The paper's filter as one would write it with quanteda: a peer that `select` is timed against.
#
#     Rscript quanteda_recipe.R TERMS STOP_WORDS CORPUS.csv OUTPUT.csv SIDE_COLUMN VALUE=SIDE...
#
# It does less than `select`: it repairs no text, finds no repeats, and gives no ids or reasons.

suppressPackageStartupMessages(library(quanteda))
quanteda_options(threads = parallel::detectCores())

given <- commandArgs(trailingOnly = TRUE)
terms <- readLines(given[1])
stop_words <- scan(given[2], "", quote = "", quiet = TRUE)
flags <- strsplit(given[-(1:5)], "=")
sides <- setNames(sapply(flags, `[`, 2), sapply(flags, `[`, 1))

speeches <- read.csv(given[3], encoding = "UTF-8")
speeches$side <- sides[speeches[[given[5]]]]
sentences <- corpus_reshape(corpus(speeches[!is.na(speeches$side), c("text", "side")]), "sentences")
words <- tokens_tolower(tokens(sentences))
content <- tokens_select(tokens_remove(words, stop_words, padding = TRUE), "^\\p{L}+$",
  valuetype = "regex", padding = TRUE
)

stickiest <- function(own) { # by Dunning's log-likelihood ratio
  theirs <- tokens_subset(content, side == own)
  uses <- colSums(dfm(theirs, remove_padding = TRUE))
  both <- colSums(dfm(tokens_ngrams(theirs, 2, concatenator = " "), remove_padding = TRUE))
  both <- both[both > 1]
  first <- uses[sub(" .*", "", names(both))]
  second <- uses[sub(".* ", "", names(both))]
  total <- sum(ntoken(theirs))
  cell <- function(seen, row, column) ifelse(seen > 0, seen * log(seen * total / row / column), 0)
  score <- cell(both, first, second) + cell(first - both, first, total - second) +
    cell(second - both, total - first, second) +
    cell(total - first - second + both, total - first, total - second)
  head(names(both)[order(-score)], 1000)
}
pools <- lapply(unique(sides), stickiest)
shared <- Reduce(intersect, pools)
sticky <- unlist(lapply(pools, function(pool) head(setdiff(pool, shared), 100)))

kept <- sentences[ntoken(tokens_lookup(words, dictionary(list(hit = c(terms, sticky))))) > 0]
kept <- corpus_sample(kept, min(table(kept$side)), by = side)
write.csv(convert(kept, "data.frame"), given[4])
