use crate::{Desk, assert_close};

#[test]
fn the_extension_or_an_option_chooses_the_format() {
    let desk = Desk::example("soda");
    desk.write("data.txt", "Fanta Tea Cola\n");
    let wanted = desk.sequences("score model.km data.txt")[0]["log_likelihood"].as_f64().unwrap();
    for (file, options, key) in
        [("a.json", "", "format"), ("b.hmmlearn.json", "", "startprob_"), ("c.json", "--to hmmlearn", "startprob_")]
    {
        desk.stdout(&format!("convert model.km -o {file} {options}"));
        assert!(desk.read(file).contains(&format!("\"{key}\"")));
        assert_close(&desk.sequences(&format!("score {file} data.txt"))[0]["log_likelihood"], wanted);
    }
    desk.stdout("convert model.km -o network.km --network");
    assert!(desk.read("network.km").contains("automaton Signal"));
    desk.fails("convert model.km -o model.xml", 2, "stands for no format");
}

#[test]
fn a_refused_conversion_leaves_the_output_as_it_was() {
    let desk = Desk::example("geyser");
    desk.write("old.sm", "precious").fails("convert model.km -o old.sm", 1, "signals");
    assert_eq!(desk.read("old.sm"), "precious");
}

#[test]
fn properties_are_keyed_by_their_names_or_their_texts() {
    let desk = Desk::with_model("");
    desk.write(
        "lamp.sm",
        b"// caf\xe9\nctmc const double up; module M on : bool; [] !on -> up : (on' = true); endmodule",
    );
    desk.write("lamp.csl", "const double T;\n\"soon\": P=? [ F<=T on ]\n");
    let found = desk.json("solve lamp.sm --set up=2 --set T=0.5 --properties lamp.csl --property S=?[on]");
    assert_close(&found["measures"]["soon"], 1.0 - (-1.0_f64).exp());
    assert_close(&found["measures"]["S=?[on]"], 1.0);
    assert_close(&desk.json("solve lamp.sm --set up=4 --until on")["mean_time"], 0.25);
    desk.fails("solve lamp.sm --set up=2 --property P=?[X(on)]", 1, "`X` is not supported");
    desk.fails("solve lamp.sm --set up=2 --set down=1", 1, "cannot set `down`");
}

#[test]
fn a_model_is_found_in_a_rust_file() {
    let desk = Desk::example("sharing");
    desk.write("Cargo.toml", "")
        .write("main.rs", "san! { Few = \"model.km\" with N = 2 }\nsan! { Many = \"model.km\" }");
    assert_eq!(desk.json("solve main.rs:Few")["states"], 4);
    desk.fails("solve main.rs", 1, "`Few` and `Many`");
}
