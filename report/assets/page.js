
const section = (id, title, ...children) => html("section", {id}, html("h2", {}, title), ...children);
// chartWidth keeps text at one size whatever the number of charts side by side.
const chartWidth = count => count <= 2 ? 580 : count === 3 ? 380 : 300;
const sliceName = slice => [String(slice.Index), slice.Label && html("bdi", {}, ` · ${slice.Label}`)];

function verdict(page) {
  return html("section", {id: "verdict", class: `verdict ${page.Verdict}`},
    html("h2", {}, html("b", {}, `${page.Verdict}.`), ` ${page.Meaning}`),
    html("p", {}, page.Reason),
    html("dl", {}, page.Facts.map(fact =>
      html("div", {}, html("dt", {}, fact.Name), html("dd", {}, fact.Value), html("dd", {}, fact.Detail)))));
}

function panels(view, slice) {
  if (slice.Curves) {
    // The input and the low-rank part share a scale.
    return slice.Curves.map((Y, part) => figure({
      Title: view.Parts[part], X: {Name: view.Columns.Name, Whole: true}, Y: {Name: "value"},
      Series: [{X: view.Columns.Indices, Y}], Cover: part < 2 ? slice.Curves[1 - part] : [],
    }));
  }
  return slice.Images.map((url, part) => part < 2
    ? heatmap(view.Parts[part], view, url, view.Bars[0], slice.Low, slice.High)
    : heatmap(view.Parts[part], view, url, view.Bars[1], -slice.Reach, slice.Reach));
}

// viewer returns the section with the slider, and a function that moves it to a slice of a view.
function viewer(views) {
  let view;
  const slider = html("input", {type: "range", min: 0, "aria-label": "slice", oninput: () => draw()});
  const position = html("output"), control = html("div", {class: "slider"}, slider, position);
  const grid = html("div", {class: "grid"}), caption = html("p", {class: "note"});
  const tabs = views.map(other => html("button", {onclick: () => show(other)}, other.Name));

  function draw() {
    const slice = view.Slices[slider.value], missing = new Set(view.Bars.map(bar => bar.Missing));
    position.replaceChildren(html("span", {}, html("bdi", {}, view.Name), " = ", sliceName(slice)));
    grid.replaceChildren(...panels(view, slice));
    caption.replaceChildren(view.Note, ...slice.Missing ? [" Missing: ", ...[...missing].map(swatch)] : []);
  }

  function show(next, index = next.Worst?.[0].Index) {
    view = next;
    tabs.forEach((tab, i) => tab.setAttribute("aria-pressed", views[i] === view));
    slider.max = view.Slices.length - 1;
    slider.value = Math.max(view.Slices.findIndex(slice => slice.Index === index), 0);
    control.hidden = !view.Scores;
    draw();
  }

  show(views[0]);
  const node = section("slices", "Slices", views.length > 1 && html("div", {class: "tabs"}, tabs), control, grid, caption);
  return [node, (next, index) => { show(next, index); node.scrollIntoView(); }];
}

function anomalies(views, open) {
  const held = (view, score) => view.Slices.find(slice => slice.Index === score.Index);
  const link = (view, score, ...children) =>
    held(view, score) ? html("button", {onclick: () => open(view, score.Index)}, ...children) : children;
  const [first] = views;
  const gallery = (first.Worst ?? []).map(score => held(first, score)?.Images &&
    link(first, score, html("img", {src: held(first, score).Images[0], alt: score.Label, title: score.Label, style: `aspect-ratio:${first.Aspect}`}), String(score.Index)));
  const table = view => html("table", {},
    html("tr", {}, ["slice", view.Scores.Y.Name, view.Worst?.[0].Outliers && "outliers"].map(name => name && html("th", {}, name))),
    (view.Worst ?? []).map(score => html("tr", {},
      html("td", {}, link(view, score, sliceName(score))),
      html("td", {}, score.Score === null ? "∞" : format(score.Score, 3)),
      score.Outliers && html("td", {}, score.Outliers))));
  const alone = views.length === 1, along = view => html("div", {class: alone ? "along alone" : "along"},
    figure({...view.Scores, Title: `Along ${view.Name}`, Note: ""}, chartWidth(views.length)), table(view));
  return section("anomalies", "Most anomalous slices",
    note(first.Scores.Note), html("div", {class: "gallery"}, gallery), html("div", {class: "grid"}, views.map(along)));
}

function factor(spec, _, all) {
  if (!spec.Images) return figure(spec, chartWidth(all.length));
  const ramp = html("span", {class: "ramp", style: `background:linear-gradient(to right,${spec.Bar.Colours})`});
  return html("figure", {class: "eigen"}, html("figcaption", {}, spec.Title),
    html("div", {class: "gallery"}, spec.Images.map((src, j) =>
      html("div", {}, html("img", {src, alt: "", style: `aspect-ratio:${spec.Aspect}`}), `column ${j}`))),
    html("p", {class: "note"}, "negative", ramp, `positive, on each image's own scale. ${spec.Note}`));
}

const page = JSON.parse(document.getElementById("data").textContent);
const [slices, openSlice] = viewer(page.Views);
fill(document.querySelector("main"), {}, [
  verdict(page),
  slices,
  anomalies(page.Views.filter(view => view.Scores), openSlice),
  section("fit", "The fit", html("div", {class: "grid"}, page.Charts.map(chart => figure(chart, chartWidth(page.Charts.length))))),
  page.Factors && section("factors", "Factors", html("div", {class: "grid"}, page.Factors.map(factor))),
  html("footer", {}, `Axes and indices count from 0. Written by tensift ${page.Version}.`),
]);
