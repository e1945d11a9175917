// Replaces MkDocs's search script, which needs a web worker and so fails when the site is opened from a folder.
"use strict";
addEventListener("DOMContentLoaded", () => {
  const MOST_RESULTS = 30;
  const input = document.getElementById("mkdocs-search-query");
  const results = document.getElementById("mkdocs-search-results");
  const create = (tag, properties) => Object.assign(document.createElement(tag), properties);
  let index;

  function load(name) {
    const src = `${base_url}/search/${name}`;
    return new Promise((onload, onerror) => document.head.append(create("script", { src, onload, onerror })));
  }

  async function buildIndex() {
    await Promise.all([load("lunr.js"), load("search_index.js")]);
    return lunr(function () {
      this.field("title", { boost: 5 });
      this.field("text");
      searchData.docs.forEach(({ title, text }, id) => this.add({ id, title, text }));
    });
  }

  function article({ ref }) {
    const { location, title, text } = searchData.docs[ref];
    const [entry, heading] = [create("article"), create("h3")];
    heading.append(create("a", { href: `${base_url}/${location}`, textContent: title }));
    entry.append(heading, create("p", { textContent: text.slice(0, 200) }));
    return entry;
  }

  async function search() {
    const ready = await (index ??= buildIndex());
    // The words are searched as typed. In lunr's own syntax, --where would mean "not where".
    const words = lunr.tokenizer(input.value).map((word) => lunr.trimmer(word).toString()).filter(Boolean);
    const found = words.length ? ready.query((query) => query.term(words)) : [];
    results.replaceChildren(...found.slice(0, MOST_RESULTS).map(article));
    if (words.length && !found.length) results.append(create("p", { textContent: results.dataset.noResultsText }));
  }

  input.addEventListener("input", search);
  input.form.addEventListener("submit", (event) => event.preventDefault());
  input.value = new URLSearchParams(location.search).get("q") ?? "";
  if (input.value) search();
});
