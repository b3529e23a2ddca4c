// Sphinx adds this to the site's search. The manual writes `tp.evaluate` for the entry
// `tenpennies_env.evaluate`, so "tp" is no search term, and the entry of that name comes first.
/* global Scorer, splitQuery:writable */

const withoutAlias = (query) => query.trim().replace(/\btp\./gi, "");
const splitIntoWords = splitQuery;
splitQuery = (query) => splitIntoWords(withoutAlias(query));

Scorer.score = ([, title, , , score]) => {
  const name = withoutAlias(new URLSearchParams(location.search).get("q")).replace("()", "");
  const entries = [name, `tenpennies_env.${name}`, `tenpennies_env.training.${name}`];
  return entries.includes(title) ? score + 1000 : score;
};
