//! A memory state as a graph, packed into words, and a batch as the union of such graphs.
//!
//! The words are five counts (nodes, edges, pairs, items, long-term edges), then the edges, the
//! pairs and the items; then, except for the GCN, the nodes; then, for StarE, the qualifiers.

use super::{Encoder, GraphDesign, Tables};
use crate::fact::{Fact, Name};
use crate::learning::network::q::QValues;
use crate::memory::View;

const NONE: u32 = u32::MAX;

/// One fact.
#[derive(Clone, Copy, Debug)]
pub(super) struct Edge {
    pub head: u32,
    pub tail: u32,
    /// The relation's row; for the GCN, which reads no relations, the head's entity row.
    pub label: u32,
}

/// A batch of states.
#[derive(Clone, Debug, Default)]
pub(super) struct Graph {
    pub size: usize,
    /// Each node's entity row. Empty for the GCN.
    pub nodes: Vec<u32>,
    pub edges: Vec<Edge>,
    /// The distinct `[head, tail]` of the short-term facts.
    pub pairs: Vec<[u32; 2]>,
    /// `[edge, value's node, key's relation row]`.
    pub qualifiers: Vec<[u32; 3]>,
}

impl Graph {
    pub fn clear(&mut self) {
        self.size = 0;
        self.nodes.clear();
        self.edges.clear();
        self.pairs.clear();
        self.qualifiers.clear();
    }

    /// Adds a state, and lists the pair of each of its short-term facts in `values`.
    #[inline]
    pub fn push<T>(&mut self, words: &[u32], tables: Tables, values: &mut QValues<T>) {
        let (&[nodes, edges, pairs, items, long], words) = words.split_first_chunk().expect("a state has its counts");
        let (edges, words) = words.split_at(3 * edges as usize);
        let (pairs, words) = words.split_at(2 * pairs as usize);
        let (items, words) = words.split_at(items as usize);
        let (base, first_edge, first_pair) = (self.size as u32, self.edges.len() as u32, self.pairs.len() as u32);

        self.size += nodes as usize;
        let shifted = |&[head, tail, label]: &[u32; 3]| Edge { head: head + base, tail: tail + base, label };
        self.edges.extend(edges.as_chunks().0.iter().map(shifted));
        self.pairs.extend(pairs.as_chunks().0.iter().map(|&[head, tail]| [head + base, tail + base]));
        values.items.extend(items.iter().map(|pair| pair + first_pair));
        values.starts.push(values.items.len() as u32);

        let Some((rows, words)) = words.split_at_checked(nodes as usize) else { return };
        self.nodes.extend(rows);
        let Some((now, annotations)) = words.split_first() else { return };
        for (edge, nodes) in (first_edge..).zip(annotations.as_chunks::<3>().0) {
            self.qualifiers.extend((1..).zip(nodes).map(|(key, node)| [edge, node + base, tables.time_key() + key]));
        }
        let short_term = first_edge + long..self.edges.len() as u32;
        self.qualifiers.extend(short_term.map(|edge| [edge, now + base, tables.time_key()]));
    }
}

/// What merging needs to know of a node.
#[derive(Clone, Copy, Debug)]
struct Merging {
    senders: u32,
    class: u32,
    /// The class of the nodes that hear from this node alone.
    listeners: u32,
}

/// Writes the states of one design. It holds only working space.
#[derive(Clone, Debug, Default)]
pub(super) struct GraphWriter {
    /// By name index, and by entity row for counts and steps: a node, if `keys` has that key there.
    by_name: Vec<u32>,
    by_row: Vec<u32>,
    keys: Vec<u32>,
    graph: Graph,
    annotations: Vec<u32>,
    merging: Vec<Merging>,
    /// By tail: the pair last made with it.
    last_pair: Vec<u32>,
    facts: Vec<[u32; 2]>,
    items: Vec<u32>,
}

impl GraphWriter {
    /// Replaces `words` with the state that `view` shows.
    pub fn write(&mut self, design: &mut GraphDesign, view: &View<'_>, words: &mut Vec<u32>) {
        let GraphDesign { encoder, mode, architecture, tables, .. } = *design;
        self.by_name.resize(self.by_name.len().max(view.names.bound()), 0);
        self.by_row.resize(tables.entity_rows() as usize, 0);
        self.graph.clear();
        self.keys.clear();
        self.annotations.clear();
        let stare = encoder == Encoder::Stare;
        if stare && (mode.is_full() || !view.facts.is_empty()) {
            self.annotate(tables.step_row(view.memory.now()));
        }
        if mode.is_full() {
            for (_, entry) in view.memory.iter() {
                self.add_edge(design, view, entry.fact);
                if stare {
                    self.annotate(tables.step_row(entry.time_added));
                    self.annotate(tables.step_row(entry.last_accessed));
                    self.annotate(tables.count_row(entry.num_recalled));
                }
            }
        }
        let long = self.graph.edges.len();
        view.facts.iter().for_each(|&fact| self.add_edge(design, view, fact));
        self.facts.clear();
        self.facts.extend(self.graph.edges[long..].iter().map(|edge| [edge.head, edge.tail]));
        self.graph.size = self.graph.nodes.len();
        if encoder == Encoder::Gcn {
            self.merge_alike_nodes(architecture.self_loops);
        }
        self.list_pairs();

        let Graph { size, nodes, edges, pairs, .. } = &self.graph;
        words.clear();
        words.extend([*size, edges.len(), pairs.len(), self.items.len(), long].map(|count| count as u32));
        words.extend(edges.iter().flat_map(|edge| [edge.head, edge.tail, edge.label]));
        for part in [pairs.as_flattened(), &self.items, nodes, &self.annotations] {
            words.extend_from_slice(part);
        }
    }

    #[inline]
    fn add_edge(&mut self, design: &mut GraphDesign, view: &View<'_>, fact: Fact) {
        let head = self.node(design, view, fact.head);
        let tail = self.node(design, view, fact.tail);
        let label = match design.encoder {
            Encoder::Gcn => self.graph.nodes[head as usize],
            _ => design.lexicon.rows(view.names, fact.relation).relation,
        };
        self.graph.edges.push(Edge { head, tail, label });
    }

    /// Names that share the fallback row are still distinct nodes.
    #[inline]
    fn node(&mut self, design: &mut GraphDesign, view: &View<'_>, name: Name) -> u32 {
        let node = &mut self.by_name[name.index()];
        if self.keys.get(*node as usize) != Some(&(name.index() as u32)) {
            *node = self.keys.len() as u32;
            self.keys.push(name.index() as u32);
            self.graph.nodes.push(design.lexicon.rows(view.names, name).entity);
        }
        *node
    }

    fn annotate(&mut self, row: u32) {
        let node = &mut self.by_row[row as usize];
        if self.keys.get(*node as usize) != Some(&!row) {
            *node = self.keys.len() as u32;
            self.keys.push(!row);
            self.graph.nodes.push(row);
        }
        self.annotations.push(*node);
    }

    /// A GCN node's value depends only on who sends to it. So all nodes with no sender become one
    /// node, and so do all whose only sender is the same. That halves a RoomKG observation.
    fn merge_alike_nodes(&mut self, self_loops: bool) {
        let Graph { size, nodes, edges, .. } = &mut self.graph;
        if self_loops {
            edges.extend((0..).zip(nodes.iter()).map(|(node, &label)| Edge { head: node, tail: node, label }));
        }
        nodes.clear();
        let merging = &mut self.merging;
        merging.clear();
        merging.resize(*size, Merging { senders: 0, class: 0, listeners: 0 });
        edges.iter().for_each(|edge| merging[edge.tail as usize].senders += 1);

        // Class 0 is that of the nodes with no sender.
        let mut classes = 1;
        edges.retain(|edge| {
            let (head, tail) = (edge.head as usize, edge.tail as usize);
            let alone = merging[tail].senders == 1;
            let known = if alone { merging[head].listeners } else { merging[tail].class };
            merging[tail].class = if known == 0 { classes } else { known };
            classes += u32::from(known == 0);
            if alone {
                merging[head].listeners = merging[tail].class;
            }
            !alone || known == 0
        });
        *size = classes as usize;
        let class = |node: u32| merging[node as usize].class;
        edges.iter_mut().for_each(|edge| (edge.head, edge.tail) = (class(edge.head), class(edge.tail)));
        self.facts.iter_mut().for_each(|ends| *ends = ends.map(class));
    }

    fn list_pairs(&mut self) {
        self.last_pair.clear();
        self.last_pair.resize(self.graph.size, NONE);
        self.items.clear();
        for &ends in &self.facts {
            let last = &mut self.last_pair[ends[1] as usize];
            if self.graph.pairs.get(*last as usize) != Some(&ends) {
                *last = self.graph.pairs.len() as u32;
                self.graph.pairs.push(ends);
            }
            self.items.push(*last);
        }
    }
}
