# The paper's filter as one would write it with quanteda: a peer that `select` is timed against.
#
#     Rscript quanteda_recipe.R TERMS STOP_WORDS CORPUS.csv OUTPUT.csv SIDE_COLUMN VALUE=SIDE...
#
# It does less than `select`: it repairs no text, finds no repeats, and gives no ids or reasons.

suppressPackageStartupMessages({
  library(quanteda)
  library(quanteda.textstats)
})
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

pools <- lapply(unique(sides), function(own) {
  found <- textstat_collocations(tokens_subset(content, side == own), size = 2, min_count = 2)
  head(found$collocation, 1000)
})
shared <- Reduce(intersect, pools)
sticky <- unlist(lapply(pools, function(pool) head(setdiff(pool, shared), 100)))

kept <- sentences[ntoken(tokens_lookup(words, dictionary(list(hit = c(terms, sticky))))) > 0]
kept <- corpus_sample(kept, min(table(kept$side)), by = side)
write.csv(convert(kept, "data.frame"), given[4])
