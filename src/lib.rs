//! The models in `models/`, embedded as an application would embed them.

kronmark::include_model!("board");
kronmark::include_model!("gc");
kronmark::include_model!("greek");
kronmark::include_model!("soda");
kronmark::include_model!("underflow");
