//! What a figure shows, apart from how it is drawn. Labels are plain text with no markup.

#[derive(Clone, Debug)]
pub(crate) enum Chart {
    Whiskers(Whiskers),
    Plot(Plot),
    /// Plots with their titles, on the scales of the first.
    Panels(Vec<(String, Plot)>),
}

impl Chart {
    fn first_plot(&self) -> Option<&Plot> {
        match self {
            Self::Whiskers(_) => None,
            Self::Plot(plot) => Some(plot),
            Self::Panels(panels) => panels.first().map(|panel| &panel.1),
        }
    }

    /// The titles and scales of its axes, that of the values first.
    pub fn axes(&self) -> Vec<(String, Scale)> {
        let axes = match self {
            Self::Whiskers(chart) => vec![&chart.axis],
            _ => self.first_plot().map_or(vec![], |plot| vec![&plot.y, &plot.x]),
        };
        axes.into_iter().map(|axis| (axis.title.clone(), axis.scale.clone())).collect()
    }

    /// What it is of, as in `Tokens per round against draft depth`.
    pub fn topic(&self) -> String {
        let axes = self.axes();
        let mut titles = axes.iter().map(|axis| axis.0.split(" (").next().unwrap_or_default());
        let values = titles.next().unwrap_or_default();
        titles.next().map_or(values.into(), |key| format!("{values} against {}", key.to_lowercase()))
    }

    /// How many values it shows.
    pub fn size(&self) -> usize {
        let size = |plot: &Plot| plot.series.iter().map(|it| it.marks.len() + it.dots.len()).sum();
        match self {
            Self::Whiskers(chart) => chart.rows.len(),
            Self::Plot(plot) => size(plot),
            Self::Panels(panels) => panels.iter().map(|panel| size(&panel.1)).sum(),
        }
    }

    pub fn series_mut(&mut self) -> impl Iterator<Item = &mut Series> {
        let plots = match self {
            Self::Whiskers(_) => vec![],
            Self::Plot(plot) => vec![plot],
            Self::Panels(panels) => panels.iter_mut().map(|panel| &mut panel.1).collect(),
        };
        plots.into_iter().flat_map(|plot| &mut plot.series)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Axis {
    /// With its unit.
    pub title: String,
    pub scale: Scale,
    /// Values that the axis must reach even where the data does not.
    pub include: Vec<f64>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum Scale {
    #[default]
    Linear,
    /// Linear, with ticks on whole numbers only.
    Whole,
    /// Fractions, with ticks such as `40%`.
    Percent,
    /// Logarithmic counts, as of tokens or users, with ticks such as `1`, `64`, `8k`.
    LogCount,
    /// Logarithmic ratios around 1, with ticks such as `−5%`, `0`, `+10%`; or `0.5×`, `2×` when wide.
    Ratio,
    /// Hours since 1970, with ticks such as `Mar 5` and `14:00`, in UTC.
    Time,
    /// Named places at 0, 1, 2 and so on.
    Categories(Vec<String>),
}

/// Picks a colour and a marker. A config keeps its own throughout a report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Ink {
    /// For baselines and pooled values.
    #[default]
    Neutral,
    Config(usize),
    /// One of a drafter's depths, in a shade of its colour.
    Shaded {
        hue: usize,
        shade: usize,
        marker: usize,
    },
}

/// A value with its interval, along the value axis.
#[derive(Clone, Debug, Default)]
pub(crate) struct Mark {
    pub value: f64,
    pub interval: Option<(f64, f64)>,
    /// Projected or merely stated: a hollow marker and a dashed whisker.
    pub tentative: bool,
    /// Measured, but its range is assumed: a dashed whisker.
    pub is_assumed: bool,
    /// Shown on hovering.
    pub tooltip: String,
}

/// One labelled row for each value: configs side by side, or a forest plot.
#[derive(Clone, Debug, Default)]
pub(crate) struct Whiskers {
    pub axis: Axis,
    /// A vertical line, such as "no change".
    pub reference: Option<f64>,
    pub rows: Vec<WhiskerRow>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct WhiskerRow {
    /// Starts a new block of rows.
    pub heading: Option<String>,
    pub label: String,
    pub ink: Ink,
    pub mark: Mark,
    /// Printed at the end of the row.
    pub value_text: String,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Plot {
    pub x: Axis,
    pub y: Axis,
    pub series: Vec<Series>,
    /// Shaded, labelled ranges of x.
    pub spans: Vec<(f64, f64, String)>,
    /// Labelled horizontal lines.
    pub rules: Vec<(f64, String)>,
}

impl Plot {
    pub fn new(x: Axis, y: Axis, series: Vec<Series>) -> Self {
        Self { x, y, series, ..Self::default() }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Series {
    /// For the legend; a series without a name has no entry.
    pub name: Option<String>,
    pub ink: Ink,
    /// Small faint dots for single prompts: x, y and a tooltip.
    pub dots: Vec<(f64, f64, String)>,
    /// Thin faint lines, each joining one prompt's values.
    pub threads: Vec<Vec<(f64, f64)>>,
    /// x, low and high.
    pub band: Vec<(f64, f64, f64)>,
    pub line: Vec<(f64, f64)>,
    /// A projection.
    pub dashed_line: Vec<(f64, f64)>,
    /// Full markers at an x, with vertical whiskers.
    pub marks: Vec<(f64, Mark)>,
}

/// The room that a figure has in the page. Text keeps its size, so each is laid out anew.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Width {
    Desktop,
    Phone,
}

impl Width {
    pub(super) fn pixels(self) -> f64 {
        match self {
            Self::Desktop => 760.0,
            Self::Phone => 344.0,
        }
    }
}
