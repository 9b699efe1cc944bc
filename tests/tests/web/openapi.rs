//! Holds an exchange to the OpenAPI document. A keyword that is not understood here fails the test.

use std::sync::LazyLock;

use serde_json::Value;

use crate::site::Reply;

pub(crate) static DOCUMENT: LazyLock<Value> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../batch-core/src/web/api/openapi.json")).unwrap()
});

/// Every method and path, with its description.
pub(crate) fn operations() -> impl Iterator<Item = (String, &'static str, &'static Value)> {
    DOCUMENT["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        let methods = methods.as_object().unwrap().iter();
        methods.map(move |(method, operation)| (method.to_uppercase(), path.as_str(), operation))
    })
}

/// Gives the operation's id if it succeeded.
#[track_caller]
pub(crate) fn check(line: &str, request: &Value, reply: &Reply) -> Option<String> {
    let (line, query) = line.split_once('?').unwrap_or((line, ""));
    let fits = |(method, path, _): &(String, &str, &Value)| {
        let template = format!("{method} {path}");
        let mut segments = template.split('/').zip(line.split('/'));
        template.split('/').count() == line.split('/').count()
            && segments.all(|(wanted, given)| wanted == given || wanted.starts_with('{'))
    };
    let (.., operation) = operations().find(fits).expect("the operation is documented");
    let succeeded = reply.status < 400;
    let status = if succeeded { reply.status.to_string() } else { "default".into() };
    let response = resolve(operation["responses"].get(status).expect("the status is documented"));
    if let Some(content) = response.get("content") {
        let kind = reply.header("content-type").split(';').next().unwrap();
        let body =
            if kind == "application/json" { reply.json() } else { reply.text.as_str().into() };
        assert_eq!(validate(&content[kind]["schema"], &body), Ok(()), "in the answer to {line}");
    }
    if succeeded && !request.is_null() {
        let schema = &operation["requestBody"]["content"]["application/json"]["schema"];
        assert_eq!(validate(schema, request), Ok(()), "in the body of {line}");
    }
    for (name, _) in query.split('&').filter_map(|pair| pair.split_once('=')).filter(|_| succeeded)
    {
        let mut known = operation["parameters"].as_array().unwrap().iter().map(resolve);
        assert!(known.any(|parameter| parameter["name"] == name), "`{name}` is not documented");
    }
    succeeded.then(|| operation["operationId"].as_str().unwrap().to_owned())
}

fn resolve(value: &Value) -> &Value {
    value["$ref"].as_str().map_or(value, |to| DOCUMENT.pointer(&to[1..]).unwrap())
}

fn validate(schema: &Value, value: &Value) -> Result<(), String> {
    let fields = || value.as_object().into_iter().flatten();
    let schema = resolve(schema);
    for (keyword, rule) in schema.as_object().unwrap() {
        let rules = || rule.as_array().map_or(std::slice::from_ref(rule), Vec::as_slice).iter();
        let holds = match keyword.as_str() {
            "description" => true,
            "type" => rules().any(|name| is_of_type(value, name.as_str().unwrap())),
            "format" => value.as_str().is_none_or(|it| it.parse::<jiff::Timestamp>().is_ok()),
            "enum" => rules().any(|allowed| allowed == value),
            "anyOf" => rules().any(|schema| validate(schema, value).is_ok()),
            "required" => rules().all(|name| value.get(name.as_str().unwrap()).is_some()),
            "items" => {
                value.as_array().into_iter().flatten().try_for_each(|it| validate(rule, it))?;
                true
            }
            "properties" => {
                let mut known = fields().filter_map(|(name, field)| Some((rule.get(name)?, field)));
                known.try_for_each(|(schema, field)| validate(schema, field))?;
                true
            }
            "additionalProperties" => fields()
                .filter(|(name, _)| schema["properties"].get(name).is_none())
                .all(|(_, field)| rule.is_object() && validate(rule, field).is_ok()),
            _ => panic!("`{keyword}` is not understood"),
        };
        if !holds {
            return Err(format!("{value} breaks `{keyword}`: {rule}"));
        }
    }
    Ok(())
}

fn is_of_type(value: &Value, name: &str) -> bool {
    match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(number) => name == "number" || (name == "integer" && !number.is_f64()),
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    }
}
