//! World files.

use kg_memory::env::room::{Preset, Recipe, World, read_world, world_json};
use serde_json::{Value, json};

use crate::common::Folder;

#[test]
fn a_world_comes_back_from_its_file() {
    let folder = Folder::new();
    for plan in
        [Preset::Large02Q.plan(), Recipe { grid: 9, statics: 0, movers: 30, walls: 999, seed: 4 }.plan().unwrap()]
    {
        let path = folder.write("world.json", world_json(&World::new(plan.clone()).unwrap()));
        assert_eq!(read_world(path).unwrap().plan(), &plan);
    }
}

#[test]
fn a_bad_world_is_refused_by_name() {
    let folder = Folder::new();
    for (place, value, words) in [
        (
            "/question_objects/16",
            json!("tabel"),
            "question 17 asks about \"tabel\", which is not an object (did you mean \"table\"?)",
        ),
        ("/static_locations/chair", json!("moon"), "object \"chair\" is in \"moon\", which is not a room"),
        ("/room_connections/den/west", json!("ofice"), "west of \"den\" is \"ofice\""),
        ("/wall_configs/office|den|vertical", json!([]), "wall \"office|den|vertical\" has an empty pattern"),
        ("/wall_configs/office|den|vertical", json!([2]), "only 0"),
        ("/movement_preferences/john/0", json!("up"), "unknown direction \"up\""),
        ("/question_objects", json!([]), "no questions"),
        ("/grid_length", json!(1_000_000), "1 to 101"),
    ] {
        let mut world: Value = serde_json::from_str(&world_json(&World::preset(Preset::Small01))).unwrap();
        *world.pointer_mut(place).unwrap() = value;
        let message = read_world(folder.write("world.json", world.to_string())).unwrap_err().to_string();
        assert!(message.contains("world.json: ") && message.contains(words), "{message}");
    }
}

#[test]
fn a_field_that_would_have_no_effect_is_named() {
    let folder = Folder::new();
    for (place, key, value, words) in [
        ("", "terminates_at", json!(19), "unknown field `terminates_at`"),
        ("/room_positions", "shed", json!([0, 0]), "room_positions lists \"shed\""),
        ("/room_connections/den", "up", json!("office"), "room_connections of \"den\" lists \"up\""),
        ("/movement_preferences", "chair", json!(["north"]), "movement_preferences lists \"chair\""),
    ] {
        let mut world: Value = serde_json::from_str(&world_json(&World::preset(Preset::Small01))).unwrap();
        world.pointer_mut(place).unwrap()[key] = value;
        let message = read_world(folder.write("world.json", world.to_string())).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

/// The rooms and questions are those that `RoomCreator` of `room-env` 3.0.6 makes from this seed.
#[test]
fn a_seed_of_over_32_bits_makes_the_world_that_room_env_makes() {
    let recipe = |seed| Recipe { seed, ..Recipe::default() }.plan();
    let text = world_json(&World::new(recipe(4_294_967_303).unwrap()).unwrap());
    let world: Value = serde_json::from_str(&text).unwrap();
    let rooms = ["chair", "table", "bed", "dresser"].map(|object| &world["static_locations"][object]);
    assert_eq!(rooms, ["laundry", "sunroom", "balcony", "bathroom"]);
    assert_eq!(world["question_objects"].as_array().unwrap()[96..], ["christopher", "diningtable", "david", "william"]);
    assert_eq!(read_world(Folder::new().write("world.json", text)).unwrap().plan().seed, 4_294_967_303);
    assert!(recipe(1 << 63).unwrap_err().to_string().contains("below 2^63"));
}
