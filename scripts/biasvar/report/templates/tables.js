const MOST_ROWS = 500;

async function unpacked(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function asCsv([header, ...rows], chosen) {
  const quoted = (cell) => (/[",\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell);
  return [header, ...chosen.map((i) => rows[i])].map((row) => `${row.map(quoted)}\n`).join("");
}

function asLatex({ opening, step, blocks }, chosen) {
  const tables = [];
  for (let start = 0; start < chosen.length; start += step) {
    const tabulars = blocks.map(({ head, rows }) =>
      [head, ...chosen.slice(start, start + step).map((i) => rows[i]), "\\hline", "\\end{tabular}"].join("\n"));
    const stacked = tabulars.join(" \\\\\n\\noalign{\\medskip}\n");
    tables.push(blocks.length > 1 ? `\\begin{tabular}{@{}l@{}}\n${stacked}\n\\end{tabular}` : stacked);
  }
  return `${opening}\n${tables.join("\n\n\\medskip\\noindent\n")}}`;
}

// Each label stays in view beside those before it, as far as they leave room for the numbers.
function pinLabels(box) {
  let left = 0;
  box.querySelectorAll("th.label").forEach((heading, column) => {
    const fits = column === 0 || left + heading.offsetWidth < 0.7 * box.clientWidth;
    for (const cell of box.querySelectorAll(`tr > :nth-child(${column + 1})`)) {
      cell.style.left = fits ? `${left}px` : "auto";
    }
    left += heading.offsetWidth;
  });
}

function enliven(box) {
  const whole = unpacked(box.dataset.packed);
  const [body, count, scroll] = ["tbody", ".count", ".scroll"].map((selector) => find(selector, box));
  const lists = [...box.querySelectorAll("select")];
  const headings = [...box.querySelectorAll("th")];
  const first = { rows: [...body.rows], count: count.textContent };
  let column = -1;
  let direction = 1;

  function rowOf(cells) {
    const row = document.createElement("tr");
    cells.forEach((text, i) => {
      Object.assign(row.insertCell(), { textContent: text, className: i < box.dataset.labels ? "label" : "" });
    });
    return row;
  }

  // Those that the lists leave, as sorted.
  async function chosenRows() {
    const { rows, ranks, lists: options } = await whole;
    const isChosen = (i) => lists.every((list, j) => !list.value || options[j][i] === Number(list.value));
    const found = [...rows.keys()].filter(isChosen);
    const rank = ranks[column]; // 0 for a row without a value, which goes last
    return rank ? found.sort((a, b) => !rank[a] - !rank[b] || direction * (rank[a] - rank[b])) : found;
  }

  async function update() {
    const [{ rows }, found] = [await whole, await chosenRows()];
    const shown = found.slice(0, MOST_ROWS);
    const isUntouched = column < 0 && lists.every((list) => !list.value);
    body.replaceChildren(...(isUntouched ? first.rows : shown.map((i) => rowOf(rows[i]))));
    const numbers = { shown: shown.length, found: found.length, count: rows.length };
    const summary = data.found.replace(/{(\w+)}/g, (_, name) => numbers[name].toLocaleString("en"));
    count.textContent = isUntouched ? first.count : summary;
    scroll.scrollTop = 0;
    pinLabels(box);
  }

  headings.forEach((heading, i) => heading.addEventListener("click", () => {
    [column, direction] = [i, column === i ? -direction : 1];
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
    update();
  }));
  lists.forEach((list) => list.addEventListener("input", update));
  new ResizeObserver(() => pinLabels(box)).observe(scroll);

  const status = find("[role=status]", box);
  let timer;
  for (const button of box.querySelectorAll("[data-copy]")) {
    button.addEventListener("click", async () => {
      const format = button.dataset.copy;
      const text = { CSV: asCsv, LaTeX: asLatex }[format]((await whole)[format], await chosenRows());
      clearTimeout(timer);
      try {
        await navigator.clipboard.writeText(text);
        status.textContent = data.copied;
        timer = setTimeout(() => status.replaceChildren(), 2000);
      } catch {
        const area = Object.assign(document.createElement("textarea"), { value: text });
        status.replaceChildren(area);
        area.select();
      }
    });
  }
}

document.querySelectorAll(".numbers").forEach(enliven);
