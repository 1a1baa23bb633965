use super::*;

#[test]
fn two_texts_with_one_digest_stay_two_names() {
    let mut names = Names::default();
    let forged = names.add("forged".into(), digest_of("real"));
    let real = names.intern("real");
    assert!(real != forged && names.get("real") == Some(real));
    names.release(Fact::new(forged, forged, forged));
    assert_eq!(names.get("real"), Some(real));
    names.release(Fact::new(real, real, real));
    assert_eq!((names.get("real"), names.iter().count()), (None, 0));
}
