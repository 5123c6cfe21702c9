"use strict";
const data = JSON.parse(document.getElementById("play-data").textContent);
const find = (selector, within = document) => within.querySelector(selector);

function showMap(panel, sample, fit, earlier) {
  find(".earlier", panel).setAttribute("d", earlier.map((before) => before.region).join(""));
  find(".region", panel).setAttribute("d", fit.region);
  sample.points.forEach((path, c) => find(`.class-${c}`, panel).setAttribute("d", path));
  for (const error of ["train", "test", "test_se"]) find(`.${error}`, panel).textContent = fit[error];
}

// Calls `show` with the slider's position, now and on every move; returns a way to call it again.
function follow(name, values, show) {
  const slider = find(`#${name}-slider`);
  const update = () => {
    find(`#${name}-value`).textContent = values[slider.value];
    slider.setAttribute("aria-valuetext", values[slider.value]);
    show(slider.value);
  };
  slider.addEventListener("input", update);
  // The browser may put the slider back where it was, after the page's scripts have run.
  addEventListener("pageshow", () => setTimeout(update));
  update();
  return update;
}

if (data.k) {
  let steps = 0;
  const update = follow("k", data.k.ks, (position) => {
    const shown = steps % data.k.samples.length;
    const sample = data.k.samples[shown];
    const earlier = data.k.samples.filter((_, i) => i < steps && i !== shown);
    find("#sample-value").textContent = shown + 1;
    showMap(find("#map-knn"), sample, sample.knn[position], earlier.map((other) => other.knn[position]));
    showMap(find("#map-linear"), sample, sample.linear, earlier.map((other) => other.linear));
    find("#linear-level").setAttribute("d", `M0,${sample.linear.test_y}H400`);
    for (const error of ["train", "test"]) {
      find(`#${error}-curve`).setAttribute("d", sample.curves[error]);
      find(`#${error}-marker`).setAttribute("cx", data.k.x[position]);
      find(`#${error}-marker`).setAttribute("cy", sample.knn[position][`${error}_y`]);
    }
  });
  find("#next-sample").addEventListener("click", () => {
    steps += 1;
    update();
  });
}

if (data.dimension) {
  follow("dimension", data.dimension.dimensions, (position) => {
    document.querySelectorAll(".histogram").forEach((panel, i) => {
      const frame = data.dimension.panels[i].frames[position];
      find(".bars", panel).setAttribute("d", frame.bars);
      find("path.mean-line", panel).setAttribute("d", `M${frame.mean_x},4V240`);
      for (const number of panel.querySelectorAll("b")) number.textContent = frame[number.className];
    });
  });
}

for (const picture of document.querySelectorAll(".picture")) {
  picture.addEventListener("click", () => picture.classList.toggle("whole"));
}

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});

find("nav ol").addEventListener("click", () => { find("nav details").open = false; });
