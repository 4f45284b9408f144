use std::process::Command;

use proptest::prelude::*;

use super::axis::Extent;
use super::*;

const LONG: &str = "RedHatAI/Llama-3.3-70B-Instruct-speculator.eagle3-W8A8-FP8-dynamic-MMMM-WWWW-run1";
const CHINESE: &str = "通义千问推测解码草稿模型长上下文滑动窗口注意力实验通义千问推测解码草稿模型";

fn axis(scale: Scale) -> Axis {
    Axis { title: "Axis title (unit)".into(), scale, include: Vec::new() }
}

fn mark(value: f64, low: f64, high: f64) -> Mark {
    Mark { value, interval: Some((low, high)), ..Mark::default() }
}

fn forest(scale: Scale, label: &str, marks: impl IntoIterator<Item = Mark>) -> Chart {
    let row = |(index, mark): (usize, Mark)| WhiskerRow {
        heading: index.is_multiple_of(20).then(|| label.to_owned()),
        label: label.into(),
        ink: Ink::Config(index),
        value_text: format!("{:.2} {:.2?}", mark.value, mark.interval.unwrap_or_default()),
        mark,
    };
    Chart::Whiskers(Whiskers {
        axis: axis(scale),
        reference: None,
        rows: marks.into_iter().enumerate().map(row).collect(),
    })
}

fn marked(x: Scale, y: Scale, marks: Vec<(f64, Mark)>) -> Plot {
    Plot { x: axis(x), y: axis(y), series: vec![Series { marks, ..Series::default() }], ..Plot::default() }
}

fn svg(chart: &Chart) -> String {
    inline(chart, "title", false, Width::Desktop).unwrap().replace('\n', "")
}

fn numbers(svg: &str, attribute: &str) -> Vec<f64> {
    let opening = format!(" {attribute}=\"");
    svg.split(&opening).skip(1).map(|rest| rest.split('"').next().unwrap().parse().unwrap()).collect()
}

/// One coordinate of each round marker, which shares its centre with the dot of its error bar.
fn centres(svg: &str, attribute: &str) -> Vec<f64> {
    let mut centres = numbers(svg, attribute);
    centres.dedup();
    centres
}

fn hundred_thousand_dots() -> Chart {
    let dot = |index: u32| (f64::from(index + 1), 2.0 + f64::from(index).sin(), format!("prompt {index}"));
    let mut plot = marked(Scale::LogCount, Scale::Linear, Vec::new());
    plot.series[0].dots = (0..100_000).map(dot).collect();
    Chart::Plot(plot)
}

fn many_series(count: usize) -> Chart {
    let series = |index: usize| Series {
        name: Some(format!("config {index}")),
        ink: Ink::Config(index),
        marks: vec![(1.0, Mark { value: index as f64, tooltip: format!("mark {index}"), ..Mark::default() })],
        ..Series::default()
    };
    Chart::Plot(Plot {
        series: (0..count).map(series).collect(),
        ..marked(Scale::Whole, Scale::Linear, vec![])
    })
}

fn awkward_charts() -> Vec<Chart> {
    let usual = || mark(3.0, 2.8, 3.2);
    let places = |names: Vec<String>| {
        let marks = (0..names.len()).map(|index| (index as f64, mark(0.5, 0.4, 0.6))).collect();
        Chart::Plot(marked(Scale::Categories(names), Scale::Percent, marks))
    };
    let mut labelled =
        marked(Scale::LogCount, Scale::Ratio, vec![(100.0, usual()), (9000.0, mark(0.4, 0.3, 0.5))]);
    labelled.rules =
        ["no change", "break-even", LONG, "another", CHINESE].map(|label| (1.0, label.into())).into();
    labelled.spans =
        vec![(100.0, 110.0, LONG.into()), (105.0, 200.0, "cliff".into()), (8e3, 9e3, CHINESE.into())];
    (labelled.x.title, labelled.y.title) = (LONG.into(), CHINESE.into());
    let names = ["a", LONG, CHINESE, "b", "c", "d"].into_iter().enumerate();
    labelled.series.extend(names.map(|(index, name)| Series {
        name: Some(name.into()),
        ink: Ink::Config(index),
        ..Series::default()
    }));
    vec![
        forest(Scale::Linear, "one", [mark(3.0, 3.0, 3.0)]),
        forest(Scale::Linear, CHINESE, [usual(), usual(), mark(3.1, 1.0, 900.0), mark(f64::NAN, 0.0, 1.0)]),
        forest(Scale::Ratio, LONG, [mark(0.3, 0.0, f64::INFINITY), mark(12.0, 6.0, 40.0)]),
        Chart::Plot(marked(Scale::LogCount, Scale::Percent, vec![(1000.0, mark(1.0, 1.0, 1.0))])),
        Chart::Plot(labelled),
        many_series(30),
        places(vec![LONG.into(), CHINESE.into(), "short".into()]),
        places((1..=28).map(|day| format!("2026-02-{day:02}")).collect()),
        hundred_thousand_dots(),
        Chart::Plot(Plot::default()),
        Chart::Whiskers(Whiskers::default()),
        places(vec![LONG.into(); 25]),
        forest(Scale::Whole, LONG, (0..50).map(|index| mark(f64::from(index) * 1e5, 0.0, 6e6))),
    ]
}

#[test]
fn ticks_are_round() {
    let labels = |scale, low, high| {
        let axis = axis(scale);
        let ticks = Extent::new(&axis, [low, high], &[]).across(30.0, 730.0, 760.0).ticks;
        ticks.into_iter().map(|tick| tick.1).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(labels(Scale::LogCount, 256.0, 65536.0), "256 512 1k 2k 4k 8k 16k 32k 64k");
    assert_eq!(labels(Scale::LogCount, 1.0, 128.0), "1 2 4 8 16 32 64 128");
    assert_eq!(labels(Scale::LogCount, 1000.0, 2000.0), "1,000 1,200 1,400 1,600 1,800 2,000");
    assert_eq!(labels(Scale::Linear, 1.0, 3.9), "1.0 1.5 2.0 2.5 3.0 3.5 4.0");
    assert_eq!(labels(Scale::Linear, -0.3, 0.3), "−0.3 −0.2 −0.1 0.0 0.1 0.2 0.3");
    assert_eq!(labels(Scale::Whole, 1.0, 3.0), "1 2 3");
    assert_eq!(labels(Scale::Percent, 0.0, 1.0), "0% 20% 40% 60% 80% 100%");
    assert_eq!(labels(Scale::Ratio, 0.9, 1.15), "−10% −5% 0 +5% +10% +15%");
    assert_eq!(labels(Scale::Ratio, 0.5, 4.0), "0.5× 1× 2× 4×");
}

#[test]
fn marks_lie_where_their_values_say() {
    let marks =
        [(64.0, 1.0), (256.0, 2.0), (4096.0, 5.0), (f64::NAN, 1.0), (0.0, 1.0), (512.0, f64::INFINITY)];
    let marks = marks.map(|(x, y)| (x, mark(y, y, y))).into();
    let svg = svg(&Chart::Plot(marked(Scale::LogCount, Scale::Linear, marks)));
    let (x, y) = (centres(&svg, "cx"), centres(&svg, "cy"));
    assert_eq!(x.len(), 3);
    // Two doublings of six, and one token of four.
    assert!(((x[1] - x[0]) / (x[2] - x[0]) - 2.0 / 6.0).abs() < 1e-3 && x[0] < x[2]);
    assert!(((y[1] - y[0]) / (y[2] - y[0]) - 1.0 / 4.0).abs() < 1e-3 && y[0] > y[2]);
    let tick = svg.split("<text").find(|text| text.contains(">256<")).unwrap();
    assert_eq!(numbers(tick, "x")[0], x[1]);
}

#[test]
fn marks_stand_at_their_true_x_unless_they_coincide_or_share_a_category() {
    let category = Scale::Categories(vec!["a".into()]);
    for (scale, other, shift) in [(Scale::Whole, 2.5, 0.0), (Scale::Whole, 3.0, 30.0), (category, 2.5, 70.0)]
    {
        let mut plot = marked(scale, Scale::Linear, vec![(0.0, mark(3.0, 2.0, 4.0))]);
        let alone = numbers(&svg(&Chart::Plot(plot.clone())), "cx")[0];
        plot.series.push(Series {
            ink: Ink::Config(0),
            marks: vec![(0.0, mark(other, 2.0, 4.0))],
            ..plot.series[0].clone()
        });
        let xs = numbers(&svg(&Chart::Plot(plot)), "cx");
        assert_eq!([xs[0], xs[xs.len() - 1]], [alone - shift, alone + shift]);
    }
}

#[test]
fn two_series_never_look_alike() {
    let series = |index: usize| Series {
        name: Some(index.to_string()),
        ink: Ink::Config(index % 3 * 42),
        ..Series::default()
    };
    let mut chart = Chart::Plot(Plot { series: (0..60).map(series).collect(), ..Plot::default() });
    palette::tell_apart(&mut chart);
    let looks = chart.series_mut().map(|it| format!("{} {:?}", it.ink.colour().hex(), it.ink.corners()));
    assert_eq!(std::collections::BTreeSet::from_iter(looks).len(), 60);
}

#[test]
fn a_sample_of_many_dots_is_drawn_and_declared() {
    let svg = svg(&hundred_thousand_dots());
    let drawn = crate::dataset::words::thousands(numbers(&svg, "cx").len() as u64);
    assert!(svg.contains(&format!("sample of {drawn} of the 100,000 dots")));
    assert!(svg.len() < 200_000);
}

#[test]
fn many_series_are_split_over_panels_with_the_same_axes() {
    assert!(!svg(&many_series(7)).contains("panels"));
    let thirty = svg(&many_series(30));
    assert!(thirty.contains("The 30 series are split over 5 panels"));
    assert!((0..30).all(|index| thirty.matches(&format!(">mark {index}<")).count() == 1));
    // Only the last panel's values reach 20, yet each has that tick.
    assert_eq!(thirty.matches(">20<").count(), 5);
    let fifty = svg(&many_series(50));
    assert!(fifty.contains("The first 42 of 50 series"));
    assert_eq!(fifty.matches(">mark ").count(), 42);
}

#[test]
fn two_long_names_are_written_in_full_on_a_phone() {
    let chart =
        forest(Scale::Linear, &format!("{LONG} over {LONG}"), [mark(3.0, 2.8, 3.2), mark(3.0, 2.8, 3.2)]);
    let Chart::Whiskers(mut chart) = chart else { unreachable!() };
    chart.rows[0].heading = None;
    assert!(!inline(&Chart::Whiskers(chart), "", false, Width::Phone).unwrap().contains('…'));
}

#[test]
fn forty_two_configs_look_different() {
    let look = |index| {
        let draw = |sheet: &Sheet| panel::marker(&sheet.area, (50, 50), Ink::Config(index), 4.0, false);
        sheet::svg("", 10.0, 0.0, |sheet| draw(sheet).map(|()| 10.0)).unwrap()
    };
    assert_eq!((0..42).map(look).collect::<std::collections::BTreeSet<_>>().len(), 42);
}

#[test]
fn any_numbers_give_a_figure_with_its_marks_inside() {
    let odd = vec![0.0, 1.0, 1.0 + 1e-13, 1e-300, 1e-14, 1e15, -1e15, f64::MAX, f64::NAN, f64::INFINITY];
    let number = prop_oneof![prop::sample::select(odd), -2.0..5.0, 0.0..1e6];
    let scales = [
        Scale::Linear,
        Scale::Whole,
        Scale::Percent,
        Scale::LogCount,
        Scale::Ratio,
        Scale::Categories(vec!["a".into(); 3]),
    ];
    let scale = prop::sample::select(scales.to_vec());
    let cases = (scale.clone(), scale, prop::collection::vec([number.clone(), number.clone(), number], 0..4));
    let outcome = proptest::test_runner::TestRunner::deterministic().run(&cases, |(x, y, rows)| {
        let mut plot = marked(x.clone(), y, rows.iter().map(|&[x, y, high]| (x, mark(y, x, high))).collect());
        plot.series[0].band = rows.iter().map(|&row| row.into()).collect();
        plot.series[0].line = rows.iter().map(|&[x, y, _]| (x, y)).collect();
        plot.spans = rows.iter().map(|&[from, to, _]| (from, to, "span".into())).collect();
        plot.rules = rows.iter().map(|&[.., y]| (y, "rule".into())).collect();
        for chart in [
            Chart::Plot(plot),
            forest(x, "row", rows.iter().map(|&[value, low, high]| mark(value, low, high))),
        ] {
            let svg = inline(&chart, "", false, Width::Phone).unwrap();
            let height = 10.0 * numbers(&svg, "height")[0];
            prop_assert!(numbers(&svg, "cx").iter().all(|x| (30.0..3410.0).contains(x)));
            prop_assert!(numbers(&svg, "cy").iter().all(|y| (30.0..height).contains(y)));
        }
        Ok(())
    });
    outcome.unwrap();
}

const FIND_COLLISIONS: &str = "<script>
const faults = [];
let count = 0;
for (const family of ['Liberation Sans', 'DejaVu Sans']) document.querySelectorAll('svg').forEach((svg, index) => {
  svg.style.fontFamily = family;
  const frame = svg.getBoundingClientRect();
  const texts = [...svg.querySelectorAll('text')].map(text => [text.textContent, text.getBoundingClientRect()]);
  texts.forEach(([text, a], at) => {
    count++;
    if (a.left < frame.left - 1 || a.right > frame.right + 1 || a.top < frame.top - 1 || a.bottom > frame.bottom + 1)
      faults.push(`${family} ${index}: ${text} is cut off`);
    for (const [other, b] of texts.slice(at + 1))
      if (a.left < b.right && b.left < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom)
        faults.push(`${family} ${index}: ${text} meets ${other}`);
  });
});
document.body.textContent = count ? `faults: [${faults.join('; ')}]` : 'no text';
</script>";

/// Beyond the tests of whole pages: stand-alone files, a wider font, and charts that no simple input gives.
/// Set `DRAFTFIT_SAMPLES` to a folder to look at the figures.
#[test]
#[ignore = "needs chromium"]
fn no_label_overlaps_another_or_is_cut_off() {
    let mut page = String::from("<!DOCTYPE html><meta charset=utf-8><body>");
    for chart in awkward_charts() {
        page +=
            &standalone(&chart, &format!("{LONG} beats {CHINESE}"), "A report", LONG, Some("Simulated data"))
                .unwrap();
        page += &inline(&chart, "", true, Width::Phone).unwrap();
    }
    if let Some(folder) = std::env::var_os("DRAFTFIT_SAMPLES") {
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(std::path::Path::new(&folder).join("awkward.html"), &page).unwrap();
    }
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("figures.html");
    std::fs::write(&path, page + FIND_COLLISIONS).unwrap();
    let output = Command::new("chromium")
        .args(["--headless", "--no-sandbox", "--disable-gpu", "--no-first-run", "--dump-dom"])
        .args([
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--disable-quic",
        ])
        .arg(format!("--user-data-dir={}", dir.path().join("profile").display()))
        .arg(&path)
        .output()
        .expect("chromium is installed");
    let dom = String::from_utf8_lossy(&output.stdout);
    assert!(dom.contains("<body>faults: []"), "{dom}");
}

#[test]
fn a_tooltip_lies_over_its_mark_and_a_dark_page_recolours_everything() {
    let svg = svg(&many_series(1));
    let (drawing, tooltips) = svg.split_once("pointer-events").unwrap();
    for (start, size, centre) in [("x", "width", "cx"), ("y", "height", "cy")] {
        let middle = numbers(tooltips, start)[0] + numbers(tooltips, size)[0] / 2.0;
        assert_eq!(Some(&middle), numbers(drawing, centre).last());
    }
    assert!(drawing.split("=\"#").skip(1).all(|rest| dark_theme_css().contains(&rest[..6])));
}
