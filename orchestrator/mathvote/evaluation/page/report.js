const [search, show, shown] = ["search", "show", "shown"].map((id) => document.getElementById(id));
const problems = [...document.querySelectorAll(".problem")].map((element) => ({
  element,
  tags: element.dataset.tags.split(" "),
  text: element.textContent.toLowerCase(),
}));

function filter() {
  const words = search.value.toLowerCase().split(/\s+/);
  let count = 0;
  for (const { element, tags, text } of problems) {
    const wanted = (!show.value || tags.includes(show.value)) && words.every((word) => text.includes(word));
    element.hidden = !wanted;
    count += wanted;
  }
  shown.value = `${count} of ${problems.length}`;
}

search.addEventListener("input", filter);
show.addEventListener("change", filter);
filter();
