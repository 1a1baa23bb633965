//! SVG charts. Shapes, dashes and labels carry the meaning; colour only repeats it.

use std::path::Path;

use plotters::coord::Shift;
use plotters::element::DashedPathElement;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::disk;
use crate::experiment::RowSummary;
use crate::forecast::Forecaster;

const BLUE: RGBColor = RGBColor(31, 95, 168);
const ORANGE: RGBColor = RGBColor(190, 90, 0);
const PALE: RGBColor = RGBColor(226, 230, 235);
const INK: RGBColor = RGBColor(29, 35, 43);
/// What a phone has between the page's margins.
const NARROW: u32 = 358;
const TITLE_HEIGHT: u32 = 34;
const PANEL_HEIGHT: u32 = 230;
/// An interval over a few runs can reach past the scores that are possible, and is drawn only that far.
const MOST_RIGHT: f64 = 100.0;
const MAX_LABEL: usize = 26;

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// A chart, drawn once for a wide screen and once for a narrow one.
pub(super) struct Chart {
    file: &'static str,
    pub title: String,
    /// The width of `wide`, in pixels.
    pub width: u32,
    /// One SVG, with the title.
    pub wide: String,
    /// SVGs of a phone's width, without the title.
    pub narrow: Vec<String>,
}

impl Chart {
    /// Its file's name and text.
    pub fn into_file(self) -> (String, String) {
        (self.file.to_owned(), self.wide)
    }
}

/// What a chart is drawn for. A row's name goes beside the row on a wide screen, and above it on a narrow one.
#[derive(Clone, Copy, PartialEq)]
enum Screen {
    Wide,
    Narrow,
}

impl Screen {
    fn pick<T>(self, wide: T, narrow: T) -> T {
        if self == Self::Wide { wide } else { narrow }
    }

    fn row_height(self) -> u32 {
        self.pick(26, 44)
    }
}

fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", size).into_font().color(&INK)
}

fn anchored(side: HPos) -> TextStyle<'static> {
    font(16).pos(Pos::new(side, VPos::Center))
}

fn svg(size: (u32, u32), draw: impl FnOnce(&Area<'_>) -> Drawn) -> String {
    let mut text = String::new();
    let paint = |root: Area<'_>| {
        root.fill(&WHITE)?;
        draw(&root)?;
        root.present()
    };
    paint(SVGBackend::with_string(&mut text, size).into_drawing_area()).expect("drawing into a string does not fail");
    text
}

fn titled(title: &str, (width, height): (u32, u32), draw: impl FnOnce(&Area<'_>) -> Drawn) -> String {
    svg((width, TITLE_HEIGHT + height), |root| {
        root.draw_text(title, &font(19), (8, 8))?;
        draw(&root.margin(TITLE_HEIGHT, 0, 0, 0))
    })
}

/// A chart that is one piece on either screen.
fn chart(
    file: &'static str,
    title: &str,
    width: u32,
    height: impl Fn(Screen) -> u32,
    draw: impl Fn(&Area<'_>, Screen) -> Drawn,
) -> Chart {
    let wide = titled(title, (width, height(Screen::Wide)), |area| draw(area, Screen::Wide));
    let narrow = vec![svg((NARROW, height(Screen::Narrow)), |area| draw(area, Screen::Narrow))];
    Chart { file, title: title.to_owned(), width, wide, narrow }
}

pub(super) fn is_forbidden_in_xml(c: char) -> bool {
    c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}')
}

/// A user's name, short enough for a margin and without the characters that XML forbids.
fn label(name: &str) -> String {
    let allowed = |c: char| if is_forbidden_in_xml(c) { '\u{fffd}' } else { c };
    let mut letters: Vec<char> = name.chars().map(allowed).collect();
    if letters.len() > MAX_LABEL {
        letters.splice(MAX_LABEL / 2..letters.len() - MAX_LABEL / 2, ['…']);
    }
    letters.into_iter().collect()
}

fn tick(value: &f64) -> String {
    format!("{value:.4}").trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// Draws axes with one labelled row for each name, and returns the pixel of a value in a row.
fn rows_frame(
    area: &Area<'_>,
    screen: Screen,
    names: &[String],
    top: f64,
    axis: &str,
) -> Result<impl Fn(usize, f64) -> (i32, i32) + use<>, DrawingAreaErrorKind<std::io::Error>> {
    let margin = 20
        + 8 * names
            .iter()
            .map(|name| name.chars().map(|c| if c > '\u{2e7f}' { 2 } else { 1 }).sum())
            .max()
            .unwrap_or(0u32)
            .min(36);
    let margin = screen.pick(margin, 8);
    let mut chart = ChartBuilder::on(area)
        .margin_left(margin)
        .margin_right(20)
        .x_label_area_size(46)
        .build_cartesian_2d(0.0..top, 0.0..1.0)?;
    let mut mesh = chart.configure_mesh();
    mesh.disable_y_mesh().x_labels(screen.pick(7, 5)).max_light_lines(0).bold_line_style(PALE).x_label_formatter(&tick);
    mesh.x_desc(axis).label_style(font(15)).axis_desc_style(font(16)).draw()?;
    let (left, width) = (margin as i32, f64::from(chart.plotting_area().dim_in_pixel().0 - 1));
    let at = move |row: usize, value: f64| {
        (left + (value / top * width) as i32, ((row as u32 + 1) * screen.row_height() - 13) as i32)
    };
    for (row, name) in names.iter().enumerate() {
        let y = at(row, 0.0).1;
        area.draw_text(
            name,
            &anchored(screen.pick(HPos::Right, HPos::Left)),
            screen.pick((left - 8, y), (left + 2, y - 19)),
        )?;
    }
    Ok(at)
}

/// Each row's test and fresh scores with their intervals, and the published figure.
pub(super) fn scores(file: &'static str, rows: &[RowSummary]) -> Chart {
    let names: Vec<String> = rows.iter().map(|row| super::table::cells(row)[0].clone()).collect();
    let highs = rows
        .iter()
        .flat_map(|row| [&row.test, &row.fresh])
        .map(|score| score.interval.map_or(score.mean, |[_, high]| high.min(MOST_RIGHT)));
    let top = 1.05 * highs.chain(rows.iter().filter_map(|row| Some(row.paper?.mean))).fold(1.0, f64::max);
    let key_height = |screen: Screen| screen.pick(30, 66);
    let height = |screen: Screen| key_height(screen) + 48 + screen.row_height() * rows.len() as u32;
    chart(file, "Scores on large-02-q, with 95% intervals over runs", 900, height, |area, screen| {
        let (key, plot) = area.split_vertically(key_height(screen));
        let mark = |area: &Area<'_>, kind: usize, (x, y): (i32, i32)| match kind {
            0 => area.draw(&Circle::new((x, y), 4, BLUE.filled())),
            1 => area.draw(&Rectangle::new([(x - 3, y - 3), (x + 4, y + 4)], INK.filled())),
            _ => area.draw(&Cross::new((x, y), 6, ORANGE.stroke_width(2))),
        };
        for (kind, meaning) in ["test (the paper's protocol)", "fresh episodes", "published"].into_iter().enumerate() {
            let (x, y) = screen.pick(([200, 430, 590][kind], 10), (14, 10 + 20 * kind as i32));
            mark(&key, kind, (x, y))?;
            key.draw_text(meaning, &anchored(HPos::Left), (x + 12, y))?;
        }
        let at = rows_frame(&plot, screen, &names, top, "right answers out of 100")?;
        for (i, row) in rows.iter().enumerate() {
            plot.draw(&PathElement::new([0.0, top].map(|value| (at(i, value).0, at(i, value).1 + 13)), PALE))?;
            for (kind, score, lift) in [(0, &row.test, -4), (1, &row.fresh, 4)] {
                let point = |value: f64| (at(i, value.clamp(0.0, MOST_RIGHT)).0, at(i, value).1 + lift);
                let bar =
                    score.interval.map(|ends| PathElement::new(ends.map(point), [BLUE, INK][kind].stroke_width(2)));
                bar.iter().try_for_each(|bar| plot.draw(bar))?;
                mark(&plot, kind, point(score.mean))?;
            }
            row.paper.iter().try_for_each(|paper| mark(&plot, 2, (at(i, paper.mean).0, at(i, paper.mean).1 - 4)))?;
        }
        Ok(())
    })
}

/// A bar for each `(name, filled part, whole, caption)`.
pub(super) fn bars(file: &'static str, title: &str, axis: &str, bars: &[(&str, usize, usize, String)]) -> Chart {
    let names: Vec<String> = bars.iter().map(|bar| label(bar.0)).collect();
    let longest = bars.iter().map(|bar| bar.2).max().unwrap_or(0).max(4) as f64;
    let height = |screen: Screen| 50 + screen.row_height() * bars.len().max(1) as u32;
    chart(file, title, 640, height, |area, screen| {
        // The rest of the axis is room for the captions.
        let at = rows_frame(area, screen, &names, screen.pick(1.45, 1.7) * longest, axis)?;
        for (row, (_, part, whole, caption)) in bars.iter().enumerate() {
            let ((left, y), middle, right) = (at(row, 0.0), at(row, *part as f64).0, at(row, *whole as f64).0);
            area.draw(&Rectangle::new([(left, y - 8), (middle, y + 8)], BLUE.filled()))?;
            area.draw(&Rectangle::new([(left, y - 8), (right, y + 8)], BLUE))?;
            area.draw_text(caption, &anchored(HPos::Left), (right + 6, y))?;
        }
        Ok(())
    })
}

/// One small chart: for each x, a line's value and the band around it.
pub(super) struct Panel {
    pub name: String,
    /// `[x, low, value, high]`.
    pub points: Vec<[f64; 4]>,
    /// Single points, as `[x, value]`.
    pub marks: Vec<[f64; 2]>,
}

impl Panel {
    /// The mean of some runs' curves, between the lowest and the highest. It is `None` if they have no points.
    pub fn of_runs(name: &str, curves: &[Vec<[f64; 2]>]) -> Option<Self> {
        let point = |place: usize| {
            let values = || curves.iter().map(|curve| curve[place][1]);
            let mean = values().sum::<f64>() / curves.len() as f64;
            [curves[0][place][0], values().fold(mean, f64::min), mean, values().fold(mean, f64::max)]
        };
        let length = curves.iter().map(Vec::len).min().filter(|&length| length > 0)?;
        Some(Self { name: name.into(), points: (0..length).map(point).collect(), marks: Vec::new() })
    }

    fn draw(&self, area: &Area<'_>, [across, up]: [&str; 2], top: Option<f64>) -> Drawn {
        let Self { name, points, marks } = self;
        let highest = |part: usize| points.iter().map(|point| point[part]).fold(0.0, f64::max);
        let (right, top) = (highest(0).max(1.0), top.unwrap_or(1.05 * highest(3)).max(1e-3));
        let mut builder = ChartBuilder::on(area);
        builder.margin(6).margin_right(24).x_label_area_size(42).y_label_area_size(58);
        if !name.is_empty() {
            builder.caption(name, font(17));
        }
        let mut chart = builder.build_cartesian_2d(0.0..right, 0.0..top)?;
        let mut mesh = chart.configure_mesh();
        mesh.x_labels(5)
            .y_labels(6)
            .max_light_lines(0)
            .bold_line_style(PALE)
            .x_label_formatter(&tick)
            .y_label_formatter(&tick);
        mesh.x_desc(across).y_desc(up).label_style(font(14)).axis_desc_style(font(15)).draw()?;
        let outline = points.iter().map(|p| (p[0], p[3])).chain(points.iter().rev().map(|p| (p[0], p[1])));
        chart.draw_series([Polygon::new(outline.collect::<Vec<_>>(), BLUE.mix(0.2))])?;
        chart.draw_series(
            LineSeries::new(points.iter().map(|p| (p[0], p[2])), BLUE.stroke_width(2))
                .point_size(u32::from(points.len() < 3) * 3),
        )?;
        chart.draw_series(marks.iter().map(|&[x, y]| Cross::new((x, y), 4, ORANGE.stroke_width(2))))?;
        Ok(())
    }
}

/// Panels in a grid, from 0 to `top`, or each to its own highest value.
pub(super) fn lines(file: &'static str, title: &str, axes: [&str; 2], panels: &[Panel], top: Option<f64>) -> Chart {
    let columns = panels.len().clamp(1, 4);
    let rows = panels.len().div_ceil(columns);
    let width = 640.max(320 * columns as u32);
    let wide = titled(title, (width, PANEL_HEIGHT * rows as u32), |area| {
        area.split_evenly((rows, columns)).iter().zip(panels).try_for_each(|(area, panel)| panel.draw(area, axes, top))
    });
    let narrow = panels.iter().map(|panel| svg((NARROW, PANEL_HEIGHT), |area| panel.draw(area, axes, top)));
    Chart { file, title: title.to_owned(), width, wide, narrow: narrow.collect() }
}

/// One forecaster's MRR on one data set, at capacities that are powers of two.
pub type Curve = (Forecaster, Vec<(usize, f64)>);

/// Writes an SVG of MRR against capacity, with a panel for each named data set.
pub fn save_forecast_chart(path: impl AsRef<Path>, panels: &[(String, Vec<Curve>)]) -> crate::Result<()> {
    let power = |capacity: usize| capacity.max(1).ilog2() as i32;
    let svg = titled("Forecasting from a bounded memory", (460 * panels.len().max(1) as u32, 340), |area| {
        for (area, (name, curves)) in area.split_evenly((1, panels.len().max(1))).iter().zip(panels) {
            let points = || curves.iter().flat_map(|(_, points)| points);
            let [left, right] = [i32::min, i32::max].map(|end| points().map(|p| power(p.0)).reduce(end).unwrap_or(0));
            let top = 1.1 * points().map(|point| point.1).fold(1.0, f64::max);
            let mut builder = ChartBuilder::on(area);
            builder
                .caption(label(name), font(17))
                .margin(6)
                .margin_right(28)
                .x_label_area_size(42)
                .y_label_area_size(50);
            let mut chart = builder.build_cartesian_2d(left..right, 0.0..top)?;
            let doubled = |power: &i32| (1u64 << power).to_string();
            let mut mesh = chart.configure_mesh();
            // On an axis of integers, plotters overflows if it is asked for no light lines.
            mesh.x_labels(6).y_labels(6).light_line_style(TRANSPARENT).bold_line_style(PALE);
            mesh.x_label_formatter(&doubled).y_label_formatter(&tick);
            mesh.x_desc("capacity, in facts").y_desc("MRR").label_style(font(14)).axis_desc_style(font(15)).draw()?;
            for (kind, (forecaster, points)) in curves.iter().enumerate() {
                let (style, dash) =
                    [(BLUE, 1000), (ORANGE, 8), (INK, 2)].map(|(c, dash)| (c.stroke_width(2), dash))[kind % 3];
                let line = points.iter().map(|&(x, y)| (power(x), y));
                let key = move |(x, y)| DashedPathElement::new([(x, y), (x + 22, y)], dash, 4, style);
                chart.draw_series(DashedLineSeries::new(line, dash, 4, style))?.label(forecaster.name()).legend(key);
            }
            let mut key = chart.configure_series_labels();
            key.position(SeriesLabelPosition::LowerRight).background_style(WHITE).label_font(font(14)).draw()?;
        }
        Ok(())
    });
    disk::write(path.as_ref(), svg.as_bytes())
}
