"""Extraction tasks with known answers, all model-written and model-labelled.

The wording is tuned on TUNING alone. HELD_OUT shares no target and no text with it.
"""

# One task a line reads best.
# ruff: noqa: E501

import datetime
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, Field


class Task(NamedTuple):
    target: Any
    prompt: str
    answer: Any


def tasks(target: Any, request: str, answers: dict[str, Any]) -> list[Task]:
    return [Task(target, f"{request}\n\n{text}", answer) for text, answer in answers.items()]


class Person(BaseModel):
    name: str
    age: int
    job: str


class Product(BaseModel):
    name: str = Field(description="The product's name")
    price: float = Field(description="Price in dollars", ge=0)
    in_stock: bool


class Review(BaseModel):
    sentiment: Literal["positive", "negative", "neutral"]
    stars: int = Field(ge=1, le=5)


class Contact(BaseModel):
    name: str
    email: str | None = None
    phone: str | None = None


class Recipe(BaseModel):
    dish: str
    ingredients: list[str]


class Address(BaseModel):
    city: str
    country: str


class Company(BaseModel):
    name: str
    founded: int = Field(description="Year of founding")
    address: Address


class Line(BaseModel):
    item: str
    quantity: int


class Order(BaseModel):
    order_id: str
    lines: list[Line]


class Player(BaseModel):
    name: str
    goals: int


class Concert(BaseModel):
    band: str
    date: datetime.date


class Grades(BaseModel):
    student: str
    scores: dict[str, int] = Field(description="Score by subject")


class Trip(BaseModel):
    """A journey by train."""

    src: str = Field(description="The city where the trip starts")
    dst: str = Field(description="The city where the trip ends")
    hours: int


class Weather(BaseModel):
    city: str
    celsius: int
    sky: Literal["sunny", "cloudy", "rainy"]


class Book(BaseModel):
    title: str
    author: str
    year: int


TUNING = [
    *tasks(Person, "Extract the person.", {
        "Maria Lopez is a 34-year-old nurse.": {"name": "Maria Lopez", "age": 34, "job": "nurse"},
        "Our pilot today, Tom Becker, turned 51 last week.": {"name": "Tom Becker", "age": 51, "job": "pilot"},
    }),
    *tasks(Product, "Extract the product.", {
        "The AeroPress costs $39.95 and is in stock.": {"name": "AeroPress", "price": 39.95, "in_stock": True},
        "Sorry, the Kindle ($120) is sold out.": {"name": "Kindle", "price": 120, "in_stock": False},
    }),
    *tasks(Review, "Classify this review.", {
        "Wonderful hotel, we loved it. 5 stars.": {"sentiment": "positive", "stars": 5},
        "Cold food and rude staff. I give it 2 stars.": {"sentiment": "negative", "stars": 2},
    }),
    *tasks(Contact, "Extract the contact.", {
        "Write to Ann Lee at ann@example.com.": {"name": "Ann Lee", "email": "ann@example.com"},
        "Raj Patel: raj@example.org, phone 555-0142.":
            {"name": "Raj Patel", "email": "raj@example.org", "phone": "555-0142"},
    }),
    *tasks(Recipe, "Extract the recipe.", {
        "For pancakes you need flour, milk and eggs.":
            {"dish": "pancakes", "ingredients": ["flour", "milk", "eggs"]},
        "Mash avocado with lime and salt to make guacamole.":
            {"dish": "guacamole", "ingredients": ["avocado", "lime", "salt"]},
    }),
    *tasks(Company, "Extract the company.", {
        "Nordlys was founded in 1998 and is based in Bergen, Norway.":
            {"name": "Nordlys", "founded": 1998, "address": {"city": "Bergen", "country": "Norway"}},
        "From its office in Porto, Portugal, Azulo has sold tiles since its founding in 2011.":
            {"name": "Azulo", "founded": 2011, "address": {"city": "Porto", "country": "Portugal"}},
    }),
    *tasks(Order, "Extract the order.", {
        "Order A-17: 3 pens and 2 notebooks.":
            {"order_id": "A-17", "lines": [{"item": "pens", "quantity": 3}, {"item": "notebooks", "quantity": 2}]},
        "Please send 12 chairs under order B-204.":
            {"order_id": "B-204", "lines": [{"item": "chairs", "quantity": 12}]},
    }),
    *tasks(list[Player], "Extract the players.", {
        "Silva scored 2 goals and Kane scored 1.": [{"name": "Silva", "goals": 2}, {"name": "Kane", "goals": 1}],
        "Goals this season: Mia 14, Zoe 9, Ida 4.":
            [{"name": "Mia", "goals": 14}, {"name": "Zoe", "goals": 9}, {"name": "Ida", "goals": 4}],
    }),
    *tasks(Concert, "Extract the concert.", {
        "Coldplay will play on 2025-06-14.": {"band": "Coldplay", "date": "2025-06-14"},
        "On March 3, 2024, Metallica gave a concert.": {"band": "Metallica", "date": "2024-03-03"},
    }),
    *tasks(Grades, "Extract the grades.", {
        "Omar got 90 in math and 75 in history.": {"student": "Omar", "scores": {"math": 90, "history": 75}},
        "Report for Lena: biology 68, music 95.": {"student": "Lena", "scores": {"biology": 68, "music": 95}},
    }),
    *tasks(Trip, "Extract the trip.", {
        "The train from Paris to Milan takes 7 hours.": {"src": "Paris", "dst": "Milan", "hours": 7},
        "We reached Vienna 4 hours after leaving Prague.": {"src": "Prague", "dst": "Vienna", "hours": 4},
    }),
    *tasks(Weather, "Extract the weather.", {
        "It is 12 degrees and raining in Dublin.": {"city": "Dublin", "celsius": 12, "sky": "rainy"},
        "Cairo: 35 C, bright sun all day.": {"city": "Cairo", "celsius": 35, "sky": "sunny"},
    }),
    *tasks(Book, "Extract the book.", {
        "Frank Herbert published Dune in 1965.": {"title": "Dune", "author": "Frank Herbert", "year": 1965},
        "I just read Beloved (1987) by Toni Morrison.": {"title": "Beloved", "author": "Toni Morrison", "year": 1987},
    }),
    *tasks(list[str], "List the cities in the text.", {
        "She flew from Lima to Quito and then to Bogota.": ["Lima", "Quito", "Bogota"],
        "Our shops are in Leeds and York.": ["Leeds", "York"],
    }),
]  # fmt: skip


class Pet(BaseModel):
    name: str
    species: str
    age: int


class Invoice(BaseModel):
    number: str = Field(description="The invoice number")
    total: float = Field(description="The amount due", gt=0)
    paid: bool


class Ticket(BaseModel):
    team: Literal["billing", "shipping", "technical"]
    customer: str


class Car(BaseModel):
    make: str
    year: int = Field(ge=1900, le=2100)
    color: str | None = None


class Meeting(BaseModel):
    topic: str
    attendees: list[str]


class Director(BaseModel):
    first_name: str
    last_name: str


class Film(BaseModel):
    title: str
    minutes: int = Field(description="Running time")
    director: Director


class Song(BaseModel):
    title: str
    seconds: int


class Album(BaseModel):
    artist: str
    songs: list[Song]


class Mountain(BaseModel):
    name: str
    metres: int


class Delivery(BaseModel):
    recipient: str
    due: datetime.date


class Stock(BaseModel):
    warehouse: str
    counts: dict[str, int] = Field(description="Count by kind of goods")


class Transfer(BaseModel):
    """A payment between two people."""

    dr: str = Field(description="Who pays")
    cr: str = Field(description="Who is paid")
    amount: int


class LogLine(BaseModel):
    level: Literal["info", "warning", "error"]
    service: str
    code: int


class Country(BaseModel):
    name: str
    capital: str
    currency: str


HELD_OUT = [
    *tasks(Pet, "Extract the pet.", {
        "Biscuit is a 6-year-old dog.": {"name": "Biscuit", "species": "dog", "age": 6},
        "We adopted a cat called Miso, who is 2.": {"name": "Miso", "species": "cat", "age": 2},
    }),
    *tasks(Invoice, "Extract the invoice.", {
        "Invoice INV-88 for $250.50 has been paid.": {"number": "INV-88", "total": 250.5, "paid": True},
        "You still owe $74 on invoice K-301, which is unpaid.": {"number": "K-301", "total": 74, "paid": False},
    }),
    *tasks(Ticket, "Route this support ticket.", {
        "My credit card was billed twice. Regards, Nina": {"team": "billing", "customer": "Nina"},
        "This is Paul. My parcel was shipped to the wrong street.": {"team": "shipping", "customer": "Paul"},
    }),
    *tasks(Car, "Extract the car.", {
        "For sale: a red Toyota from 2015.": {"make": "Toyota", "year": 2015, "color": "red"},
        "He drives a 2009 Volvo.": {"make": "Volvo", "year": 2009},
    }),
    *tasks(Meeting, "Extract the meeting.", {
        "Alice, Bob and Chen met to discuss hiring.": {"topic": "hiring", "attendees": ["Alice", "Bob", "Chen"]},
        "Topic: security. Present were Dana and Eli.": {"topic": "security", "attendees": ["Dana", "Eli"]},
    }),
    *tasks(Film, "Extract the film.", {
        "Alien, directed by Ridley Scott, runs for 117 minutes.":
            {"title": "Alien", "minutes": 117, "director": {"first_name": "Ridley", "last_name": "Scott"}},
        "Greta Gerwig directed the 114-minute film Barbie.":
            {"title": "Barbie", "minutes": 114, "director": {"first_name": "Greta", "last_name": "Gerwig"}},
    }),
    *tasks(Album, "Extract the album.", {
        "The album by Luma has two songs: Tide (180 seconds) and Ember (215 seconds).":
            {"artist": "Luma", "songs": [{"title": "Tide", "seconds": 180}, {"title": "Ember", "seconds": 215}]},
        "The only song on the album by Kavi is Drift, which lasts 402 seconds.":
            {"artist": "Kavi", "songs": [{"title": "Drift", "seconds": 402}]},
    }),
    *tasks(list[Mountain], "Extract the mountains.", {
        "Everest is 8849 metres high and Denali is 6190.":
            [{"name": "Everest", "metres": 8849}, {"name": "Denali", "metres": 6190}],
        "Heights: Fuji 3776 m, Etna 3357 m, Olympus 2918 m.":
            [{"name": "Fuji", "metres": 3776}, {"name": "Etna", "metres": 3357}, {"name": "Olympus", "metres": 2918}],
    }),
    *tasks(Delivery, "Extract the delivery.", {
        "The parcel for Hugo Marsh is due on 2026-02-09.": {"recipient": "Hugo Marsh", "due": "2026-02-09"},
        "By October 21, 2025, deliver the sofa to Eva Stone.": {"recipient": "Eva Stone", "due": "2025-10-21"},
    }),
    *tasks(Stock, "Extract the stock.", {
        "The warehouse in Lyon holds 40 tables and 15 lamps.":
            {"warehouse": "Lyon", "counts": {"tables": 40, "lamps": 15}},
        "Warehouse Osaka: apples 300, pears 120.": {"warehouse": "Osaka", "counts": {"apples": 300, "pears": 120}},
    }),
    *tasks(Transfer, "Extract the transfer.", {
        "Jack paid Rosa 60 euros.": {"dr": "Jack", "cr": "Rosa", "amount": 60},
        "Ivan received 250 dollars from Mei.": {"dr": "Mei", "cr": "Ivan", "amount": 250},
    }),
    *tasks(LogLine, "Extract the log entry.", {
        "ERROR in service checkout: failed with code 502": {"level": "error", "service": "checkout", "code": 502},
        "The search service logged a warning with code 299.": {"level": "warning", "service": "search", "code": 299},
    }),
    *tasks(Country, "Extract the country.", {
        "Japan uses the yen, and its capital is Tokyo.": {"name": "Japan", "capital": "Tokyo", "currency": "yen"},
        "In Nairobi, the capital of Kenya, you pay with the shilling.":
            {"name": "Kenya", "capital": "Nairobi", "currency": "shilling"},
    }),
    *tasks(list[str], "List the animals in the text.", {
        "At the zoo we saw lions, zebras and penguins.": ["lions", "zebras", "penguins"],
        "The farm keeps goats and ducks.": ["goats", "ducks"],
    }),
]  # fmt: skip
